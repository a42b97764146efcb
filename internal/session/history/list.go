package history

import (
	"cmp"
	"slices"
	"time"

	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// A Query asks for the newest rows that a filter selects.
type Query struct {
	Filter
	// Limit is the most rows to give, and negative for all.
	Limit int
	// Progress, if set, is told the share done of a search of the whole ledger.
	Progress func(done float64)
}

// A Listing answers a query.
type Listing struct {
	// Rows are newest first.
	Rows []Row
	// Unreadable lists the parts of the ledger that may hide further rows.
	Unreadable []verify.Finding
}

// maxWalk is how many keys List reads by way of the ledger's history. A scan
// costs much less for each key, so it takes over from a walk that finds too few.
const maxWalk = 4096

// List proves sessions and returns their rows. With a limit or an earliest start
// it reads only as far back as it must, and so meets only the damage on its way.
func List(reader verify.Reader, q Query) (Listing, error) {
	reader, tips, err := snapshot(reader)
	if err != nil {
		return Listing{}, err
	}
	if 0 <= q.Limit && q.Limit < maxWalk || !q.Since.IsZero() {
		if rows, complete := q.walk(reader, tips); complete {
			return Listing{Rows: rows}, nil
		}
	}
	var listing Listing
	unreadable := reader.Scan(tips, func(batch []*verify.Evidence, done float64) {
		for _, e := range batch {
			listing.Rows = q.add(listing.Rows, e)
		}
		if q.Limit >= 0 && len(listing.Rows)/2 > q.Limit {
			listing.Rows = q.newest(listing.Rows)
		}
		if q.Progress != nil {
			q.Progress(done)
		}
	})
	for _, err := range unreadable {
		listing.Unreadable = append(listing.Unreadable, verify.Finding{Refusal: objects.AsRefusal(err)})
	}
	slices.SortFunc(listing.Unreadable, func(a, b verify.Finding) int { return cmp.Compare(a.Cause, b.Cause) })
	listing.Rows = q.newest(listing.Rows)
	return listing, nil
}

// walk finds the rows in the newest part of the ledger, if it can.
func (q Query) walk(reader verify.Reader, tips refs.Tips) (rows []Row, complete bool) {
	walk := Walk{
		Batch:   min(max(q.Limit, 0), defaultBatch),
		MaxKeys: maxWalk,
		Visit: func(batch []*verify.Evidence) {
			for _, e := range batch {
				rows = q.add(rows, e)
			}
			rows = q.newest(rows)
		},
		Enough: func(horizon time.Time) bool {
			if q.Limit == 0 || !horizon.After(q.Since) {
				return true
			}
			return len(rows) == q.Limit && !Value(rows[q.Limit-1].StartedAt).Time().Before(horizon)
		},
	}
	complete = walk.Run(reader, tips)
	return rows, complete
}

func (q Query) add(rows []Row, e *verify.Evidence) []Row {
	judgement := verify.Judge(e)
	for _, s := range e.Sessions {
		if row := NewRow(judgement, s); q.matches(row) {
			rows = append(rows, row)
		}
	}
	return rows
}

func (q Query) newest(rows []Row) []Row {
	slices.SortFunc(rows, newestFirst)
	if 0 <= q.Limit && q.Limit < len(rows) {
		return rows[:q.Limit]
	}
	return rows
}

// snapshot returns the tips, and a reader that knows who was running when they
// were read. Otherwise a session that ends while we read would look interrupted.
func snapshot(reader verify.Reader) (verify.Reader, refs.Tips, error) {
	live := map[objects.SessionID]bool{}
	// dead holds where an open ref stood before its session was found dead.
	dead := map[objects.SessionID]objects.ID{}
	for {
		tips, err := reader.Store.Tips()
		settled := true
		for id, commit := range tips.Open {
			if before, wasDead := dead[id]; wasDead && before == commit {
				continue
			}
			live[id] = reader.Live != nil && reader.Live(id)
			if !live[id] {
				dead[id] = commit
				settled = false
			}
		}
		if settled || err != nil {
			reader.Live = func(id objects.SessionID) bool { return live[id] }
			return reader, tips, err
		}
	}
}

// Open describes the sessions that have not entered the ledger, oldest first.
func Open(reader verify.Reader) ([]verify.Target, error) {
	reader, tips, err := snapshot(reader)
	if err != nil {
		return nil, err
	}
	var prefixes []string
	for id := range tips.Open {
		prefixes = append(prefixes, id.Prefix())
	}
	var open []verify.Target
	err = reader.Each(tips, prefixes, func(e *verify.Evidence) {
		for _, s := range e.Sessions {
			if s.IsOpen() {
				open = append(open, verify.Target{Evidence: e, Judgement: verify.Judge(e), Named: s})
			}
		}
	})
	slices.SortFunc(open, func(a, b verify.Target) int { return cmp.Compare(a.Named.StartedAt(), b.Named.StartedAt()) })
	return open, err
}
