package verify

import (
	"maps"
	"runtime"
	"slices"
	"sync"

	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// batchSize is how many keys are held in memory at once by each reader.
const batchSize = 128

// inParallel does work for each item on a few readers, each with its own Git.
func inParallel[T any](r Reader, items []T, work func(Reader, T)) {
	if len(items) == 1 {
		work(r, items[0])
		return
	}
	queue := make(chan T, len(items))
	for _, item := range items {
		queue <- item
	}
	close(queue)
	var workers sync.WaitGroup
	for range min(len(items), runtime.GOMAXPROCS(0), 4) {
		workers.Go(func() {
			own := r
			own.Store = r.Store.Fork()
			defer own.Store.Close()
			for item := range queue {
				work(own, item)
			}
		})
	}
	workers.Wait()
}

// Scan proves all the evidence that tips reach, in bounded memory and in no
// particular order. It calls visit one batch at a time, with the share of the
// work that is done, and returns the parts of the ledger that it cannot read.
func (r Reader) Scan(tips refs.Tips, visit func(batch []*Evidence, done float64)) []error {
	shards := slices.Collect(maps.Keys(tips.Ledger))
	for session := range tips.Open {
		shards = append(shards, session.Shard())
	}
	slices.Sort(shards)
	shards = slices.Compact(shards)

	var mu sync.Mutex
	var unreadable []error
	finished := 0
	inParallel(r, shards, func(r Reader, shard objects.Shard) {
		dirs, errs := r.Store.Find(tips.Ledger, string(shard))
		// batchOf says with which batch an open session is read: its key's, or the first.
		batchOf := map[string]int{}
		for i, dir := range dirs {
			batchOf[dir.Key.Prefix()] = i / batchSize
		}
		for n := 0; n == 0 || len(dirs) > 0; n++ {
			batch := dirs[:min(len(dirs), batchSize)]
			found, more := r.gather(tips, batch, func(s objects.SessionID) bool { return s.Shard() == shard && batchOf[s.Prefix()] == n })
			clear(batch)
			dirs, errs = dirs[len(batch):], append(errs, more...)
			mu.Lock()
			if len(dirs) == 0 {
				unreadable, finished = append(unreadable, errs...), finished+1
			}
			visit(found, float64(finished)/float64(len(shards)))
			mu.Unlock()
		}
	})
	return unreadable
}

// Each gathers the evidence for many prefixes side by side, and calls visit
// for one key at a time.
func (r Reader) Each(tips refs.Tips, prefixes []string, visit func(*Evidence)) error {
	slices.Sort(prefixes)
	var mu sync.Mutex
	var failure error
	inParallel(r, slices.Collect(slices.Chunk(slices.Compact(prefixes), batchSize)), func(r Reader, batch []string) {
		found, err := r.Prefixes(tips, batch...)
		mu.Lock()
		defer mu.Unlock()
		if err != nil {
			failure = err
		}
		for _, e := range found {
			visit(e)
		}
	})
	return failure
}

// sessions gathers the sessions of the keys that start with the prefixes.
func (r Reader) sessions(tips refs.Tips, prefixes []string) (map[objects.SessionID]*Session, error) {
	byID := map[objects.SessionID]*Session{}
	err := r.Each(tips, prefixes, func(e *Evidence) {
		for _, s := range e.Sessions {
			byID[s.ID] = s
		}
	})
	return byID, err
}
