package capture

import (
	"bytes"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"example.com/git-pncc/internal/agent/capture/authorship"
	"example.com/git-pncc/internal/sys/lists"
)

// A writing is the lines that agents have added to a file in one step, and that are not committed.
// It outlasts them, so that they are known again in another file or another shape.
type writing struct {
	Path  string
	When  time.Time
	Lines []writtenLine
	// Settled is false while an edit that is under way may turn out not to have written the lines.
	Settled bool
}

type writtenLine struct {
	Line  authorship.Line
	Words []authorship.Word
}

// maxWritten bounds the lines of all writings. The oldest go first.
const maxWritten = 20_000

func (s *state) noteWriting(step *step) {
	if step.new.Text.AgentLines() == 0 {
		return
	}
	w := writing{Path: step.path, When: time.Now()}
	had, now := authorship.SetOf(step.old.Text.Lines), step.new.Text
	for i, line := range slices.Collect(bytes.Lines(step.new.content))[:len(now.Lines)] {
		if now.Owners[i] != authorship.Person && now.Lines[i].Wordy() && !had[now.Lines[i]] {
			w.Lines = append(w.Lines, writtenLine{now.Lines[i], authorship.Words(line)})
		}
	}
	if len(w.Lines) > 0 {
		s.Written = append(s.Written, w)
	}
}

// settleWritten forgets the lines that have turned out to be the person's.
func (s *state) settleWritten() {
	for i, w := range s.Written {
		if w.Settled || slices.ContainsFunc(s.Calls, func(c *call) bool { return slices.Contains(c.Paths, w.Path) }) {
			continue
		}
		s.Written[i].Settled = true
		if f := s.Files[w.Path]; f != nil {
			all, agents := authorship.SetOf(f.Text.Lines), f.Text.OfAgents()
			s.Written[i].Lines = lists.Filter(w.Lines,
				func(l writtenLine) bool { return agents[l.Line] || !all[l.Line] })
		}
	}
}

// trimWritten keeps the newest writings. If it drops one whose lines still wait, they may turn up unnoticed.
func (s *state) trimWritten() {
	room := maxWritten
	for i, w := range slices.Backward(s.Written) {
		if room -= len(w.Lines); room < 0 {
			waits := func(w writing) bool { return s.Files[w.Path] != nil && s.Files[w.Path].hasAgentWork() }
			s.Gaps.Partial = s.Gaps.Partial || slices.ContainsFunc(s.Written[:i+1], waits)
			s.Written = s.Written[i+1:]
			return
		}
	}
}

// dropCommitted forgets the written lines that HEAD has. From now on, its captures tell of them.
func (t *tracker) dropCommitted() {
	committed := map[string]map[authorship.Line]bool{}
	paths := lists.Set(lists.Map(t.Written, func(w writing) string { return w.Path }))
	for path, b := range readBlobs(t.repo, string(t.head), paths) {
		committed[path] = authorship.SetOf(b.lines)
	}
	for i, w := range t.Written {
		t.Written[i].Lines = slices.DeleteFunc(w.Lines, func(l writtenLine) bool { return committed[w.Path][l.Line] })
	}
	t.Written = slices.DeleteFunc(t.Written, func(w writing) bool { return len(w.Lines) == 0 })
}

// strayText returns what agents have written in any work tree, and what is no agent's line in this one.
func (t *tracker) strayText() authorship.Phrases {
	t.settleWritten()
	all := slices.Clone(t.Written)
	for _, dir := range stateDirs(t.repo) {
		// A state is replaced in one step, so it can be read without its lock.
		if other := new(state); dir != dirIn(t.repo.GitDir) && readFile(filepath.Join(dir, stateName), other) == nil {
			all = append(all, other.Written...)
		}
	}
	present := map[authorship.Line]bool{}
	for _, f := range t.Files {
		maps.Copy(present, f.Text.OfAgents())
	}
	isStray := func(l writtenLine) bool {
		_, wasPersons := t.Taken[l.Line]
		return !present[l.Line] && !wasPersons
	}
	stray := authorship.Phrases{}
	for _, w := range all {
		gone := lists.Filter(w.Lines, isStray)
		stray.Add(lists.Map(gone, func(l writtenLine) []authorship.Word { return l.Words }))
	}
	return stray
}
