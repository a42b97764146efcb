package exchange

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

const testShard objects.Shard = "ab"

// TestMergingIsAUnion merges shards that hold different sessions, marks, and
// versions of one session, on histories that are partly shared.
func TestMergingIsAUnion(t *testing.T) {
	seeded(t, map[string]string{"rapid.seed": "3", "rapid.checks": "25", "rapid.nofailfile": "true"})
	r := &Remote{Remote: &git.Remote{Name: "origin"}, store: newStore(t)}
	rapid.Check(t, func(t *rapid.T) {
		merge := func(ours, theirs objects.ID) objects.ID {
			v := view{ours: refs.Shards{}}
			if ours != "" {
				v.ours[testShard] = ours
			}
			tip, fresh, err := r.mergeShard(testShard, v, theirs, false, new(followed))
			must(t, err)
			must(t, r.store.Write(fresh))
			return tip
		}
		diff := func(from, to objects.ID) []refs.Change {
			changes, err := r.store.Diff(from, to)
			must(t, err)
			return changes
		}
		paths := func(tips ...objects.ID) (all []refs.Path) {
			for _, tip := range tips {
				for _, change := range diff("", tip) {
					all = append(all, change.Path)
				}
			}
			slices.Sort(all)
			return slices.Compact(all)
		}
		tips := []objects.ID{""}
		for range 3 {
			tips = append(tips, grow(t, r.store, tips[rapid.IntRange(0, len(tips)-1).Draw(t, "parent")]))
		}
		a, b, c := tips[1], tips[2], tips[3]
		ab := merge(a, b)
		if d := diff(ab, merge(b, a)); len(d) > 0 {
			t.Fatalf("not commutative: %v", d)
		}
		if d := diff(merge(ab, c), merge(a, merge(b, c))); len(d) > 0 {
			t.Fatalf("not associative: %v", d)
		}
		if merge(a, a) != a || merge(ab, b) != ab || merge(a, ab) != ab {
			t.Fatal("not idempotent: merging what a shard has made another commit")
		}
		if got, want := paths(ab), paths(a, b); !slices.Equal(got, want) {
			t.Fatalf("the merge holds %v, want %v", got, want)
		}
	})
}

// grow adds to tip something under one of a few keys, two of which share a folder.
func grow(t *rapid.T, store *refs.Store, tip objects.ID) objects.ID {
	blob := func(what string, n int) objects.Object { return store.Repo.Format.Blob(fmt.Append(nil, what, n)) }
	few := rapid.SliceOfNDistinct(rapid.IntRange(0, 2), 0, 3, rapid.ID)
	start := rapid.SampledFrom([]string{"000", "001", "ff0"}).Draw(t, "key")
	add := refs.Addition{Key: objects.Key(string(testShard) + start + strings.Repeat("0", 59)), Subject: "Add"}
	for _, n := range few.Draw(t, "sessions") {
		add.Sessions = append(add.Sessions, &refs.Session{
			ID:      objects.SessionID(fmt.Sprintf("%s-%08d", add.Key.Prefix(), n)),
			Request: blob("request", rapid.IntRange(0, 2).Draw(t, "version")), Journal: []objects.Object{blob("event", n)},
		})
	}
	for _, n := range append(few.Draw(t, "marks"), 3) {
		add.Marks = append(add.Marks, &refs.Mark{Record: blob("mark", n)})
	}
	tip, err := store.Propose(tip, add)
	must(t, err)
	return tip
}

// seeded sets the flags that the command line has left alone.
func seeded(t *testing.T, defaults map[string]string) {
	flag.Visit(func(f *flag.Flag) { delete(defaults, f.Name) })
	for name, value := range defaults {
		must(t, flag.Set(name, value))
	}
}

func newStore(t *testing.T) *refs.Store {
	dir := t.TempDir()
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	create := exec.Command("git", "init", "--quiet", "--bare", dir)
	create.Env = git.Environ()
	must(t, create.Run())
	repo, err := git.OpenAt(dir)
	must(t, err)
	store := refs.NewStore(repo)
	t.Cleanup(store.Close)
	return store
}

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
