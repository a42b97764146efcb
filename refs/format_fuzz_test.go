package refs

import (
	"strings"
	"testing"

	"example.com/git-pncc/objects"
)

// Whatever a shard's tree calls something, it lies under no key or under one
// of that shard, and there it has an id that can be revoked.
func FuzzFormatPath(f *testing.F) {
	key := "abcd" + strings.Repeat("0", 60)
	for _, rest := range []string{"", "/", "/marks", "/marks/x.sig", "/" + key[:16] + "-01234567", "/../x"} {
		f.Add("cd/" + key + rest)
	}
	f.Fuzz(func(t *testing.T, path string) {
		key := Path(path).Key("ab")
		if key == "" {
			return
		}
		if key.Shard() != "ab" || !strings.HasPrefix(path, string(KeyPath(key))+"/") || !key.Owns(Path(path).Session(key)) {
			t.Errorf("%q lies under key %s as session %s", path, key, Path(path).Session(key))
		}
	})
}

func FuzzFormatShardName(f *testing.F) {
	for _, name := range []string{"ab", "AB", "ab/cd", "a", ""} {
		f.Add(LedgerPrefix + name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		for shard := range ShardsOf(map[string]objects.ID{name: ""}, LedgerPrefix) {
			if !shard.Valid() || Ledger(shard) != name {
				t.Errorf("%q is taken for shard %q", name, shard)
			}
		}
	})
}
