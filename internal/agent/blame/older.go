package blame

import (
	"fmt"
	"slices"
	"strings"

	owners "example.com/git-pncc/internal/agent/capture/authorship"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
)

// A lineRange is the lines from first to last.
type lineRange struct{ first, last int }

// olderText finds the added lines whose text is not new: the change has only moved it within
// the file, or altered its white space. For the number of each, it gives the lines that had the text.
func olderText(file git.AddedFile) map[int]lineRange {
	found := map[int]lineRange{}
	taken := map[int]bool{}
	var removed []git.AddedLine
	for _, hunk := range file.Hunks {
		for _, r := range rewraps(hunk.Removed, hunk.Added) {
			r.note(found, taken)
		}
		removed = append(removed, hunk.Removed...)
	}
	removed = slices.DeleteFunc(removed, func(line git.AddedLine) bool { return taken[line.Number] })
	isFound := func(line git.AddedLine) bool { return found[line.Number] != lineRange{} }
	added := slices.DeleteFunc(slices.Clone(file.Lines), isFound)
	for _, block := range blocksOf(rewraps(removed, added)) {
		// Someone may well remove a "return err" in one place, and type one in another.
		if weightOf(block) >= text.TellingWeight {
			for _, r := range block {
				r.note(found, taken)
			}
		}
	}
	return found
}

// restyledLines finds the added lines that differ from those that they replace
// only in white space, and in the punctuation that formatters add or drop.
func restyledLines(file git.AddedFile) map[int]bool {
	restyled := map[int]bool{}
	for _, hunk := range file.Hunks {
		for _, r := range rewraps(lists.Map(hunk.Removed, withoutStyle), lists.Map(hunk.Added, withoutStyle)) {
			for _, line := range r.new {
				restyled[line.Number] = true
			}
		}
	}
	return restyled
}

func withoutStyle(line git.AddedLine) git.AddedLine {
	isStyle := func(b byte) bool { return strings.IndexByte(`,;'"()`, b) >= 0 }
	line.Text = slices.DeleteFunc(slices.Clone(line.Text), isStyle)
	return line
}

// A rewrap is some removed lines, and added ones that have the same text.
type rewrap struct{ old, new []git.AddedLine }

func rewraps(removed, added []git.AddedLine) (all []rewrap) {
	if len(removed) == 0 {
		return nil
	}
	digest := func(line git.AddedLine) owners.Line { return owners.Digest(line.Text) }
	for _, r := range owners.Rewraps(lists.Map(removed, digest), lists.Map(added, digest)) {
		old := removed[r.Old.From:r.Old.To]
		if isInARow := old[len(old)-1].Number-old[0].Number == len(old)-1; isInARow {
			all = append(all, rewrap{old, added[r.New.From:r.New.To]})
		}
	}
	return all
}

func (r rewrap) note(found map[int]lineRange, taken map[int]bool) {
	for _, line := range r.new {
		found[line.Number] = lineRange{r.old[0].Number, r.old[len(r.old)-1].Number}
	}
	for _, line := range r.old {
		taken[line.Number] = true
	}
}

// blocksOf groups the rewraps that follow each other both before and after the change.
func blocksOf(all []rewrap) (blocks [][]rewrap) {
	follows := func(a, b []git.AddedLine) bool { return a[0].Number == b[len(b)-1].Number+1 }
	for i, r := range all {
		if i == 0 || !follows(r.old, all[i-1].old) || !follows(r.new, all[i-1].new) {
			blocks = append(blocks, nil)
		}
		blocks[len(blocks)-1] = append(blocks[len(blocks)-1], r)
	}
	return blocks
}

func weightOf(block []rewrap) (total int) {
	for _, r := range block {
		for _, line := range r.new {
			total += text.Weight(line.Text)
		}
	}
	return total
}

// OlderLines finds the added lines whose text is not new. It also reports whether the change
// moves a line break or a block, so that Git blames it for such text.
func OlderLines(file git.AddedFile) (older map[int]bool, movesText bool) {
	// Git sees through white space within a line that stays in its place.
	stays := map[int]bool{}
	for _, hunk := range file.Hunks {
		for i := range min(len(hunk.Added), len(hunk.Removed)) {
			stays[hunk.Added[i].Number] = owners.Digest(hunk.Added[i].Text) == owners.Digest(hunk.Removed[i].Text)
		}
	}
	older = map[int]bool{}
	for number := range olderText(file) {
		older[number] = true
		movesText = movesText || !stays[number]
	}
	return older, movesText
}

// followOlderText gives the lines that a commit only moved or broke anew the origin that their text had before.
func (t *tracer) followOlderText(blamed []git.BlamedLine, lines []Line, files filesBySource) error {
	before := map[*git.BlameSource]map[int]lineRange{}
	for source, file := range files {
		before[source] = olderText(file)
	}
	wanted := map[*git.BlameSource][]string{}
	for _, line := range blamed {
		if r, found := before[line.Source][line.SourceNumber]; found {
			wanted[line.Source] = append(wanted[line.Source], fmt.Sprint(r.first, ",", r.last))
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	var older []git.BlamedLine
	index := map[place]int{}
	for source, ranges := range wanted {
		ranges = slices.Compact(ranges)
		if len(ranges) > maxRanges {
			ranges = nil
		}
		parent := git.Span{Tip: t.known[source.Commit].Span().Base}
		found, err := t.reader.Store.Repo.Blame(parent, files[source].OldPath, ranges)
		if err != nil {
			return err
		}
		for _, line := range found {
			index[place{source, line.Number}] = len(older)
			older = append(older, line)
		}
	}
	traced, err := t.trace(older)
	if err != nil {
		return err
	}
	for i, line := range blamed {
		if r, found := before[line.Source][line.SourceNumber]; found {
			first := index[place{line.Source, r.first}]
			lines[i].Commit = traced[first].Commit
			lines[i].Origin = joined(traced[first : first+r.last-r.first+1])
		}
	}
	return nil
}

// maxRanges keeps a command line short. Beyond it, the whole file is blamed.
const maxRanges = 1000

// joined is the origin of a text that was several lines.
func joined(lines []Line) Origin {
	common := lines[0].Origin
	for _, line := range lines[1:] {
		switch {
		case line.Persona.ID == common.Persona.ID && line.Basis == common.Basis:
		case !line.mayBeAgents() && !common.mayBeAgents():
			common.Basis = objects.Unrecorded
		default:
			return Origin{Human: common.Human, Basis: objects.Named}
		}
		common.Model = ifEqual(common.Model, line.Model)
		common.Session = ifEqual(common.Session, line.Session)
	}
	return common
}

func (o Origin) mayBeAgents() bool { return o.Persona.ID != "" || o.Basis == objects.Named }
