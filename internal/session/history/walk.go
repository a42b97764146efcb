package history

import (
	"cmp"
	"time"

	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// A Walk reads the newest part of the ledger, so that a search for something
// recent need not prove all of it.
type Walk struct {
	// Visit is given the proven evidence of some keys. It sees each key once.
	Visit func([]*verify.Evidence)
	// Enough is asked before each step back, and ends the walk if it returns true.
	// All the sessions that the walk has not reached ended before horizon.
	Enough func(horizon time.Time) bool
	// Batch, if set, is how many keys are gathered before Visit is called.
	Batch int
	// MaxKeys, if set, is the number of keys at which the walk gives up.
	MaxKeys int
}

// defaultBatch is as many keys as are worth proving in one go.
const defaultBatch = 256

// Run reads the open sessions and drafts in tips, and then the ledger from its newest commit
// back. It returns false if it meets damage or gives up. The caller must then
// start again with a scan, which can step around damage.
func (w Walk) Run(reader verify.Reader, tips refs.Tips) (complete bool) {
	var pending []string
	seen := map[string]bool{}
	want := func(prefix string) {
		if !seen[prefix] {
			seen[prefix] = true
			pending = append(pending, prefix)
		}
	}
	provePending := func() error {
		var batch []*verify.Evidence
		err := reader.Each(tips, pending, func(e *verify.Evidence) { batch = append(batch, e) })
		pending = nil
		w.Visit(batch)
		return err
	}
	for _, id := range tips.Local() {
		want(id.Prefix())
	}
	for growth := range reader.Store.Growth(tips.Ledger) {
		if growth.Time.IsZero() {
			// A shard's tip cannot be read, so it may hide sessions of any age.
			return false
		}
		if len(pending) >= cmp.Or(w.Batch, defaultBatch) {
			if err := provePending(); err != nil {
				return false
			}
		}
		// A commit's time is rounded down to the second.
		if w.Enough(growth.Time.Add(time.Second)) {
			break
		}
		for _, key := range growth.Keys {
			want(key.Prefix())
		}
		if growth.Damaged || w.MaxKeys > 0 && len(seen) > w.MaxKeys {
			return false
		}
	}
	return provePending() == nil
}

// EachSession makes a visitor of keys out of one of their sessions.
func EachSession(visit func(*verify.Session)) func([]*verify.Evidence) {
	return func(batch []*verify.Evidence) {
		for _, e := range batch {
			for _, s := range e.Sessions {
				visit(s)
			}
		}
	}
}

// Scan shows visit every key that tips reach. It fails if a part of the ledger
// cannot be read, because that part may hide a key.
func Scan(reader verify.Reader, tips refs.Tips, visit func([]*verify.Evidence)) error {
	unreadable := reader.Scan(tips, func(batch []*verify.Evidence, _ float64) { visit(batch) })
	return cmp.Or(unreadable...)
}
