package verify

import (
	"cmp"
	"iter"
	"maps"
	"runtime"
	"slices"
	"sync"

	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// A reader takes on up to batchSize prefixes at once. Fewer than smallestBatch are not worth one more Git.
const (
	batchSize     = 128
	smallestBatch = 8
)

// keyDigitsInID is how much of its key a session's id has.
const keyDigitsInID = 16

// inParallel does work for each item on a few readers, each with its own Git.
func inParallel[T any](r Reader, items []T, work func(Reader, T)) {
	queue := make(chan T, len(items))
	for _, item := range items {
		queue <- item
	}
	close(queue)
	drain := func(r Reader) {
		for item := range queue {
			work(r, item)
		}
	}
	var others sync.WaitGroup
	for range min(len(items), maxReaders()) - 1 {
		others.Go(func() {
			own := r
			own.Store = r.Store.Fork()
			defer own.Store.Close()
			drain(own)
		})
	}
	drain(r)
	others.Wait()
}

func maxReaders() int { return min(runtime.GOMAXPROCS(0), 4) }

// Scan proves all the evidence that tips reach, in bounded memory and in no
// particular order. It calls visit one batch at a time, with the share of the
// work that is done. It returns the parts of the ledger that it cannot read.
func (r Reader) Scan(tips refs.Tips, visit func(batch []*Evidence, done float64)) []error {
	shards := lists.Set(slices.AppendSeq(lists.Map(tips.Local(), objects.SessionID.Shard), maps.Keys(tips.Ledger)))
	var mu sync.Mutex
	var unreadable []error
	finished := 0
	inParallel(r, shards, func(r Reader, shard objects.Shard) {
		errs := r.scanShard(tips, shard, func(batch []*Evidence) {
			mu.Lock()
			defer mu.Unlock()
			visit(batch, float64(finished)/float64(len(shards)))
		})
		mu.Lock()
		defer mu.Unlock()
		unreadable = append(unreadable, errs...)
		finished++
		visit(nil, float64(finished)/float64(len(shards)))
	})
	return unreadable
}

// scanShard is Scan for one shard.
//
// A plain "git fetch" can bring a shard that expands without end. Such a shard
// is full of invalid sessions, so the first of those has the shard measured.
// A valid shard never pays for that.
func (r Reader) scanShard(tips refs.Tips, shard objects.Shard, visit func([]*Evidence)) []error {
	dirs, records, errs := r.Store.FindWithPrunes(tips.Ledger, string(shard))
	prunes := r.prunesFor(tips.Ledger, records, []string{string(shard)})
	measure := sync.OnceValue(func() error { return r.Store.CheckExpansion(shard, tips.Ledger[shard]) })
	inShard := func(id objects.SessionID) bool { return id.Shard() == shard }
	for batch, unreadable := range r.gather(tips, r.skim(dirs), prunes, inShard) {
		if len(unreadable) > 0 || slices.ContainsFunc(batch, (*Evidence).hasInvalidSession) {
			if err := measure(); err != nil {
				return []error{err}
			}
		}
		errs = append(errs, unreadable...)
		visit(batch)
	}
	// One unreadable prune record can stand in the way of many keys.
	return slices.CompactFunc(errs, func(a, b error) bool { return a.Error() == b.Error() })
}

func (e *Evidence) hasInvalidSession() bool {
	return slices.ContainsFunc(e.Sessions, func(s *Session) bool { return s.Err != nil })
}

// Each gathers the evidence for many prefixes side by side, and calls visit for
// one key at a time. If a key cannot be read, it visits the others and then fails.
func (r Reader) Each(tips refs.Tips, prefixes []string, visit func(*Evidence)) error {
	prefixes = lists.Set(prefixes)
	// Batches of one size end together.
	count := max(1+len(prefixes)/batchSize, min(len(prefixes)/smallestBatch, maxReaders()))
	batches := slices.Collect(slices.Chunk(prefixes, 1+len(prefixes)/count))
	var mu sync.Mutex
	var failure error
	inParallel(r, batches, func(r Reader, batch []string) {
		err := r.visitPrefixes(tips, batch, func(e *Evidence) {
			mu.Lock()
			defer mu.Unlock()
			visit(e)
		})
		mu.Lock()
		defer mu.Unlock()
		failure = cmp.Or(failure, err)
	})
	return failure
}

// Prefixes gathers the evidence for every key that starts with one of the
// prefixes. A prefix has at least two digits.
func (r Reader) Prefixes(tips refs.Tips, prefixes ...string) ([]*Evidence, error) {
	var found []*Evidence
	err := r.visitPrefixes(tips, prefixes, func(e *Evidence) { found = append(found, e) })
	if err != nil {
		return nil, err
	}
	return found, nil
}

func (r Reader) visitPrefixes(tips refs.Tips, prefixes []string, visit func(*Evidence)) error {
	dirs, records, errs := r.Store.FindWithPrunes(tips.Ledger, prefixes...)
	prunes := r.prunesFor(tips.Ledger, records, prefixes)
	// A session's id has only the start of its key. There may be thousands of both.
	starts := map[string]bool{}
	for _, prefix := range prefixes {
		starts[prefix[:min(len(prefix), keyDigitsInID)]] = true
	}
	matches := func(id objects.SessionID) bool {
		for start := id.Prefix(); start != ""; start = start[:len(start)-1] {
			if starts[start] {
				return true
			}
		}
		return false
	}
	for batch, unreadable := range r.gather(tips, dirs, prunes, matches) {
		errs = append(errs, unreadable...)
		for _, e := range batch {
			visit(e)
		}
	}
	return cmp.Or(errs...)
}

// gather reads and proves directories, together with the wanted open sessions.
// It yields the evidence a batch at a time, beside the directories that it cannot read.
func (r Reader) gather(
	tips refs.Tips, dirs []*refs.Directory, prunes map[objects.Shard]*Prunes, wanted func(objects.SessionID) bool,
) iter.Seq2[[]*Evidence, []error] {
	return func(yield func([]*Evidence, []error) bool) {
		open := map[string][]*refs.Session{}
		for _, stored := range slices.Concat(r.Store.Drafts(tips, wanted), r.Store.OpenSessions(tips, wanted)) {
			open[stored.ID.Prefix()] = append(open[stored.ID.Prefix()], stored)
		}
		var found []*Evidence
		var errs []error
		add := func(shard objects.Shard, dir *refs.Directory, open []*refs.Session) {
			e := r.assembleWithout(prunes[shard], dir, open)
			if err := r.refuseHidden(prunes[shard], e); err != nil {
				errs = append(errs, err)
			} else if len(e.Sessions) > 0 {
				e.Tip = tips.Ledger[shard]
				found = append(found, e)
			}
		}
		for batch := range r.Store.ReadInBatches(dirs) {
			for _, dir := range batch {
				if dir.Err != nil {
					errs = append(errs, dir.Err)
					continue
				}
				add(dir.Key.Shard(), dir, open[dir.Key.Prefix()])
				delete(open, dir.Key.Prefix())
			}
			if !yield(found, errs) {
				return
			}
			found, errs = nil, nil
		}
		// The keys of the remaining open sessions have no directory yet.
		for _, sessions := range open {
			add(sessions[0].ID.Shard(), &refs.Directory{}, sessions)
		}
		yield(found, errs)
	}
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
