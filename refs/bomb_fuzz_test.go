package refs_test

import (
	"errors"
	"runtime"
	"testing"

	"example.com/git-pncc/internal/e2e/tamper"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// Whatever a shard expands to, judging it takes bounded memory. It is refused
// only for a limit, and what is let in can be read.
func FuzzShardThatExpands(f *testing.F) {
	f.Add(uint16(2), uint16(2), uint16(2), uint16(2), uint16(0), uint32(10), true)
	f.Add(uint16(5000), uint16(5000), uint16(0), uint16(0), uint16(0), uint32(0), false)
	f.Add(uint16(5000), uint16(1), uint16(0), uint16(10_000), uint16(0), uint32(0), false)
	f.Add(uint16(1), uint16(0), uint16(600), uint16(0), uint16(0), uint32(10), true)
	f.Add(uint16(100), uint16(1), uint16(0), uint16(1), uint16(0), uint32(1<<20), false)
	f.Add(uint16(1), uint16(1), uint16(0), uint16(0), uint16(40_000), uint32(0), false)
	dir, remove := exampleRepository()
	f.Cleanup(remove)
	store, err := refs.Open(dir)
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(store.Close)

	f.Fuzz(func(t *testing.T, keys, sessions, marks, events, strays uint16, fileSize uint32, distinct bool) {
		bomb := tamper.Bomb{
			Keys: int(keys), Sessions: int(sessions), Marks: int(marks), Events: int(events), Strays: int(strays),
			FileSize: int(fileSize % (2 << 20)), Distinct: distinct,
		}
		if files := (bomb.Sessions+1)*(bomb.Events+1) + bomb.Marks; distinct && (files > 2000 || files*bomb.FileSize > 64<<20) {
			t.Skip("the shard would be large to write, too")
		}
		const shard = "ab"
		tip := plant(t, store, bomb.Objects(store.Repo.Format, shard))

		var err error
		if used := allocatedBy(func() { err = store.CheckShard(shard, "", tip) }); used > 256<<20 {
			t.Errorf("%+v: judging it took %d MB", bomb, used>>20)
		}
		if err != nil {
			if !errors.Is(err, objects.LimitExceeded) {
				t.Fatalf("%+v: %v", bomb, err)
			}
			return
		}
		if entries := bomb.Keys * (bomb.Sessions + bomb.Marks); entries > 500 {
			t.Fatalf("%+v is let in with %d invalid sessions and marks", bomb, entries)
		}
		dirs, _ := store.Find(refs.Shards{shard: tip}, shard)
		if used := allocatedBy(func() { store.Read(dirs) }); used > 512<<20 {
			t.Errorf("%+v is let in, and reading it took %d MB", bomb, used>>20)
		}
	})
}

// plant writes objects, and a commit whose tree is the last of them.
func plant(t *testing.T, store *refs.Store, all []objects.Object) objects.ID {
	t.Helper()
	commit := store.Repo.Format.Commit(objects.Commit{Tree: all[len(all)-1].ID, Message: "Bomb"})
	if err := store.Write(append(all, commit)); err != nil {
		t.Fatal(err)
	}
	return commit.ID
}

// allocatedBy counts garbage too, so it is never less than the peak.
func allocatedBy(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}
