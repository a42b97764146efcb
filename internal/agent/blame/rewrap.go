package blame

import (
	"fmt"
	"slices"

	owners "example.com/git-pncc/internal/agent/capture/authorship"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
)

// A lineRange is the lines from first to last.
type lineRange struct{ first, last int }

// rewrapped finds the added lines in which only white space is new, line breaks included.
// For the number of each, it gives the lines that had the text before.
func rewrapped(file git.AddedFile) map[int]lineRange {
	digests := func(lines []git.AddedLine) (all []owners.Line) {
		for _, line := range lines {
			all = append(all, owners.Digest(line.Text))
		}
		return all
	}
	found := map[int]lineRange{}
	for _, hunk := range file.Hunks {
		for _, r := range owners.Rewraps(digests(hunk.Removed), digests(hunk.Added)) {
			for _, line := range hunk.Added[r.New.From:r.New.To] {
				found[line.Number] = lineRange{hunk.Removed[r.Old.From].Number, hunk.Removed[r.Old.To-1].Number}
			}
		}
	}
	return found
}

// Rewraps reports whether a change moves a line break, and so makes Git blame it for older text.
func Rewraps(file git.AddedFile) bool {
	seen := map[lineRange]bool{}
	for _, before := range rewrapped(file) {
		if before.first != before.last || seen[before] {
			return true
		}
		seen[before] = true
	}
	return false
}

// followRewraps gives the lines that a commit only broke anew the origin that their text had before.
func (t *tracer) followRewraps(
	blamed []git.BlamedLine, lines []Line, commits map[objects.ID]*authorship, files map[*git.BlameSource]git.AddedFile,
) error {
	before := map[*git.BlameSource]map[int]lineRange{}
	for source, file := range files {
		before[source] = rewrapped(file)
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
		parent := git.Span{Tip: commits[source.Commit].Span().Base}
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
		case line.Persona.ID == "" && common.Persona.ID == "" && line.Basis != objects.Named && common.Basis != objects.Named:
			common.Basis = objects.Unrecorded
		default:
			return Origin{Human: common.Human, Basis: objects.Named}
		}
		common.Model = ifEqual(common.Model, line.Model)
		common.Session = ifEqual(common.Session, line.Session)
	}
	return common
}
