// Package authorship follows who wrote each line of a file from one content to the
// next. Where two accounts of a change would give a line different owners, the
// line is unclear. The package reads no file, and imports only libraries.
package authorship

import "slices"

// An Owner says who wrote a line. The caller numbers the agents.
type Owner uint32

const (
	// Person owns the lines that changed while no agent was at work.
	Person Owner = 0
	// Unclear owns the lines that anyone may have written.
	Unclear Owner = 1 << 31
)

// OrPerson returns the owner of lines that either o or the person wrote.
func (o Owner) OrPerson() Owner { return o | Unclear }

// isAgent reports whether o is an agent beyond doubt.
func (o Owner) isAgent() bool { return o != Person && o&Unclear == 0 }

// A Text is a file's lines, and the owner of each.
type Text struct {
	Lines  []Line
	Owners []Owner
}

// Plain returns a text that is all the person's.
func Plain(lines []Line) Text { return Text{lines, make([]Owner, len(lines))} }

// AgentLines counts the lines that are, or may be, an agent's.
func (t Text) AgentLines() (n int) {
	for _, owner := range t.Owners {
		if owner != Person {
			n++
		}
	}
	return n
}

// OfAgents returns the set of the lines that AgentLines counts.
func (t Text) OfAgents() map[Line]bool {
	set := map[Line]bool{}
	for i, owner := range t.Owners {
		if owner != Person {
			set[t.Lines[i]] = true
		}
	}
	return set
}

// Reassign gives all the lines of one owner to another.
func (t Text) Reassign(from, to Owner) {
	for i, owner := range t.Owners {
		if owner == from {
			t.Owners[i] = to
		}
	}
}

// Confirm gives to another owner those of one owner's lines that are
// held. A line without words proves nothing alone, and goes with a neighbour.
func (t Text) Confirm(from, to Owner, held func(Line) bool) {
	waits := func(i int) bool { return 0 <= i && i < len(t.Lines) && t.Owners[i] == from && held(t.Lines[i]) }
	for i, line := range t.Lines {
		if !waits(i) || !line.Wordy() {
			continue
		}
		for before := i - 1; waits(before); before-- {
			t.Owners[before] = to
		}
		for after := i; waits(after); after++ {
			t.Owners[after] = to
		}
	}
}

// Keeps reports whether each line that an agent owns in earlier is still in t.
func (t Text) Keeps(earlier Text) bool {
	present := SetOf(t.Lines)
	for i, line := range earlier.Lines {
		if earlier.Owners[i] != Person && !present[line] {
			return false
		}
	}
	return true
}

// Recall gives back to their agents the lines that have returned from source,
// such as a stash. A stretch of lines has returned only if it has a wordy line
// that was not in the file before.
func (t Text) Recall(source Text, before []Line) {
	if source.AgentLines() == 0 {
		return
	}
	had, inSource := SetOf(before), SetOf(source.Lines)
	isEvidence := func(line Line) bool { return line.Wordy() && !had[line] }
	recalled := source.Follow(t.Lines).Owners
	for start, end := 0, 0; start < len(recalled); start = end {
		for end < len(recalled) && recalled[end] == recalled[start] {
			end++
		}
		if !slices.ContainsFunc(t.Lines[start:end], isEvidence) {
			continue
		}
		for i := start; i < end; i++ {
			// The source says nothing of a line that it lacks, so a doubt about that stays.
			if isKnown := recalled[i] != Person || inSource[t.Lines[i]]; isKnown && !t.Owners[i].isAgent() {
				t.Owners[i] = recalled[i]
			}
		}
	}
}

// SetOf returns the set of the lines.
func SetOf(lines []Line) map[Line]bool {
	set := make(map[Line]bool, len(lines))
	for _, line := range lines {
		set[line] = true
	}
	return set
}
