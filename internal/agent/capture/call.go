package capture

import (
	"slices"
	"time"

	"example.com/git-pncc/internal/agent"
	"example.com/git-pncc/internal/agent/capture/authorship"
	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/internal/sys/process"
	"example.com/git-pncc/objects"
)

// A call is one use of a tool. An edit names its files, and the lines that change in them
// are the call's own until it ends and says what it was told to write. A command may write
// any file, and each line that changes meanwhile is settled at once, by the text that it holds.
type call struct {
	ID           objects.Digest
	Owner        authorship.Owner
	Conversation authorship.Owner
	Started      time.Time
	// Paths are the files of an edit. A command has none.
	Paths []string
	// Held has the lines that the call spells out.
	Held map[authorship.Line]bool
	// Doubtful is set if Git may have brought lines, or not all files are known.
	// What changes from then on is not surely the command's, whatever it holds.
	Doubtful bool
	// Background is set for a command that goes on after its call, and its turn.
	Background bool
	// Left is when the agent left such a command to itself. It is zero again
	// once all the processes that began between Started and then have ended.
	Left time.Time
}

// leave notes that the command goes on without the agent.
func (c *call) leave() { c.Background, c.Left = true, time.Now() }

// mayRunAt reports whether the call can have been at work at a time after its start.
func (c *call) mayRunAt(when time.Time) bool {
	return when.Before(c.Started.Add(maxCallAge)) || !c.Left.IsZero()
}

func heldBy(tool agent.Tool) map[authorship.Line]bool {
	held := map[authorship.Line]bool{}
	for _, line := range tool.Holds {
		held[authorship.Digest([]byte(line))] = true
	}
	return held
}

func (c *call) isCommand() bool { return len(c.Paths) == 0 }

func (c *call) holds(line authorship.Line) bool { return c.Held[line] }

// callsAt lists the calls that may have written a file, oldest first.
func (s *state) callsAt(path string) []*call {
	return lists.Filter(s.Calls, func(c *call) bool { return c.isCommand() || slices.Contains(c.Paths, path) })
}

// suspects lists the calls that may have made the change that a file had at some time.
// ending is the call whose end is being reported, if any.
func (s *state) suspects(path string, modified time.Time, ending *call) []*call {
	// A file's time comes from a clock that moves in ticks.
	const tick = 10 * time.Millisecond
	return lists.Filter(s.callsAt(path), func(c *call) bool {
		// A file that is older than a call was only moved by it, or taken off .gitignore.
		return modified.After(c.Started.Add(-tick)) && (c == ending || c.mayRunAt(modified))
	})
}

// firstClaim picks among the suspects the call that gets a change first, or nil for the person.
func firstClaim(suspects []*call, ending *call) *call {
	edits := lists.Filter(suspects, func(c *call) bool { return !c.isCommand() })
	switch {
	case slices.Contains(edits, ending):
		return ending
	case len(edits) > 0:
		return edits[len(edits)-1]
	case len(suspects) > 0:
		return suspects[0]
	}
	return nil
}

// settle decides whose the lines of one owner are, if only these commands or the person can
// have written them. A line is a conversation's if its command, and no other's, holds it.
func settle(text authorship.Text, from authorship.Owner, commands []*call) {
	for _, c := range lists.Filter(commands, func(c *call) bool { return !c.Doubtful }) {
		text.Confirm(from, c.Conversation, func(line authorship.Line) bool {
			isRival := func(other *call) bool { return other.Conversation != c.Conversation && other.holds(line) }
			return c.holds(line) && (!line.Wordy() || !slices.ContainsFunc(commands, isRival))
		})
	}
	text.Reassign(from, inQuestion(commands))
}

// inQuestion is the owner of what any of the calls, or the person, may have written.
func inQuestion(calls []*call) authorship.Owner {
	if len(calls) == 0 {
		return authorship.Person
	}
	if slices.ContainsFunc(calls, func(c *call) bool { return c.Conversation != calls[0].Conversation }) {
		return authorship.Unclear
	}
	return calls[0].Conversation.OrPerson()
}

func (s *state) doubtCalls() {
	for _, c := range s.Calls {
		c.Doubtful = true
	}
}

// endCalls ends the chosen calls. An edit may still have lines: those that it holds, if the
// person has refused it and typed them, and those that are none of its work.
func (s *state) endCalls(chosen func(*call) bool) {
	ended := lists.Filter(s.Calls, chosen)
	s.Calls = slices.DeleteFunc(s.Calls, chosen)
	for _, c := range ended {
		for _, path := range c.Paths {
			for _, text := range s.textsOf(path) {
				text.Confirm(c.Owner, c.Conversation.OrPerson(), c.holds)
				s.handOver(path, text, c.Owner)
			}
		}
	}
}

// handOver leaves the lines of an edit that has ended to the other calls at that file.
func (s *state) handOver(path string, text authorship.Text, from authorship.Owner) {
	others := s.callsAt(path)
	if next := firstClaim(others, nil); next != nil && !next.isCommand() {
		text.Reassign(from, next.Owner)
	} else {
		settle(text, from, others)
	}
}

// finishedCalls lists the commands that were left to themselves, and have no process in the work tree any more.
func (s *state) finishedCalls(top string) []*call {
	hasFinished := func(c *call) bool { return !c.Left.IsZero() && !process.AnyLivesIn(top, c.Started, c.Left) }
	return lists.Filter(s.Calls, hasFinished)
}

// endOverdueCalls gives up the calls that have run for too long.
func (s *state) endOverdueCalls(ending *call) {
	s.endCalls(func(c *call) bool { return c != ending && !c.mayRunAt(time.Now()) })
}
