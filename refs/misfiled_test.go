package refs_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

func openExample(t *testing.T) *refs.Store {
	t.Helper()
	dir, remove := exampleRepository()
	t.Cleanup(remove)
	store, err := refs.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(store.Close)
	return store
}

func TestOnlyTheCopyOfALargeShardIsRefused(t *testing.T) {
	store := openExample(t)
	own := objects.Key("ab" + strings.Repeat("0", 62))
	record := func(kind string, n int) objects.Object {
		return store.Repo.Format.Blob(fmt.Appendf(nil, `{"key":%q,"schema":"pncc.%s/99","n":%d}`, own, kind, n))
	}
	for key, refused := range map[objects.Key]bool{own: false, "cd" + own[2:]: true} {
		add := refs.Addition{Key: key, Subject: "Add"}
		for n := range 260 {
			add.Sessions = append(add.Sessions, &refs.Session{
				ID:      objects.SessionID(fmt.Sprintf("%s-%08x", key.Prefix(), n)),
				Request: record("request", n), Journal: []objects.Object{record("event", n)},
			})
			add.Marks = append(add.Marks, &refs.Mark{Record: record("mark", n), Signature: store.Repo.Format.Blob(fmt.Append(nil, n))})
		}
		tip, err := store.Propose("", add)
		if err != nil {
			t.Fatal(err)
		}
		err = store.CheckShard(key.Shard(), "", tip)
		if (err != nil) != refused || refused && !errors.Is(err, objects.LimitExceeded) {
			t.Errorf("shard %s: %v", key.Shard(), err)
		}
	}
}

func TestAHistoryOfVeryWideMergesIsNotWalked(t *testing.T) {
	store := openExample(t)
	format := store.Repo.Format
	empty := format.Tree(nil)
	batch := []objects.Object{empty}
	merge := objects.Commit{Tree: empty.ID, Time: 2, Message: "Merge"}
	for n := range 100 {
		parent := format.Commit(objects.Commit{Tree: empty.ID, Time: 1, Message: objects.Message(fmt.Sprint(n))})
		batch = append(batch, parent)
		merge.Parents = append(merge.Parents, parent.ID)
	}
	tip := format.Commit(merge)
	if err := store.Write(append(batch, tip)); err != nil {
		t.Fatal(err)
	}
	if err := store.CheckShard("ab", "", tip.ID); !errors.Is(err, objects.LimitExceeded) {
		t.Errorf("want LIMIT_EXCEEDED, got %v", err)
	}
	for growth := range store.Growth(refs.Shards{"ab": tip.ID}) {
		if !growth.Damaged {
			t.Fatalf("the walk went on to %+v", growth)
		}
	}
}
