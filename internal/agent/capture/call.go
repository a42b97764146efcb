package capture

import (
	"slices"
	"time"

	"example.com/git-pncc/internal/agent/capture/authorship"
	"example.com/git-pncc/objects"
)

// A call is one use of a tool. The lines that change while it runs are the call's
// own. They go to its conversation when it ends, and to the person if it never
// does: the person may have refused it or pressed Esc, and then edited by hand.
type call struct {
	ID           objects.Digest
	Owner        authorship.Owner
	Conversation authorship.Owner
	Started      time.Time
	// Head is HEAD's commit when the call began.
	Head objects.ID
	// Paths are the files that the tool names. With none it may write any.
	Paths []string
	// Commits is set if the call seems to make a commit.
	Commits bool
	// Doubtful is set if Git may have brought lines, or not all files are known.
	// What changes from then on is nobody's new work.
	Doubtful bool
}

func (c *call) names(path string) bool { return slices.Contains(c.Paths, path) }

func (c *call) writesAnywhere() bool { return len(c.Paths) == 0 }

// callsAt lists the calls that may have written a file, oldest first.
func (s *state) callsAt(path string) []*call {
	return filter(s.Calls, func(c *call) bool { return c.writesAnywhere() || c.names(path) })
}

// writer picks the call that changed a file, or nil for the person. ending is the
// call whose end is being reported, if any.
func (s *state) writer(path string, modified time.Time, ending *call) *call {
	// A file's time comes from a clock that moves in ticks.
	const tick = 10 * time.Millisecond
	// A file that is older than a call was only moved by it, or taken off .gitignore.
	calls := filter(s.callsAt(path), func(c *call) bool { return modified.After(c.Started.Add(-tick)) })
	if !inAgreement(calls) {
		calls = filter(calls, func(c *call) bool { return c.names(path) })
	}
	switch {
	case !inAgreement(calls):
		return nil
	case slices.Contains(calls, ending):
		return ending
	}
	return calls[len(calls)-1]
}

// inAgreement reports whether there are calls, and it does not matter which of them wrote.
func inAgreement(calls []*call) bool {
	return len(calls) > 0 &&
		!slices.ContainsFunc(calls, func(c *call) bool { return c.Doubtful || c.Conversation != calls[0].Conversation })
}

func (s *state) doubtCalls() {
	for _, c := range s.Calls {
		c.Doubtful = true
	}
}

// endCalls ends the chosen calls, and gives their lines to owner.
func (s *state) endCalls(owner authorship.Owner, chosen func(*call) bool) {
	for _, c := range filter(s.Calls, chosen) {
		s.reassign(c.Owner, owner)
	}
	s.Calls = slices.DeleteFunc(s.Calls, chosen)
}

// endOverdueCalls gives up the calls that have run for too long. What they have
// done is unknown from then on, so their turns count as having changed files.
func (s *state) endOverdueCalls() {
	isOverdue := func(c *call) bool { return time.Since(c.Started) > maxCallAge }
	for _, c := range filter(s.Calls, isOverdue) {
		s.noteChange(c)
	}
	s.endCalls(authorship.Person, isOverdue)
}

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}
