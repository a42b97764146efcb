package authorship

import (
	"slices"
	"sort"
)

// A pair is the places of one line in an old and a new content.
type pair struct{ old, new int }

// uniquePairs lists the wordy lines that each content has exactly once, in the
// order of the new one. Only of these is it certain that they are the same line.
func uniquePairs(before, after []Line) []pair {
	inOld, inNew := places(before), places(after)
	var pairs []pair
	for i, line := range after {
		if at, found := inOld[line]; found && at != repeated && inNew[line] != repeated && line.Wordy() {
			pairs = append(pairs, pair{at, i})
		}
	}
	return pairs
}

const repeated = -1

func places(lines []Line) map[Line]int {
	at := make(map[Line]int, len(lines))
	for i, line := range lines {
		if _, seen := at[line]; seen {
			i = repeated
		}
		at[line] = i
	}
	return at
}

// inOrder picks the most pairs that have the same order in both contents. The
// other pairs are lines that have moved.
func inOrder(pairs []pair) []pair {
	var ends []int // ends[n] is the pair that ends the best chain of n+1 pairs
	previous := make([]int, len(pairs))
	for i, p := range pairs {
		n := sort.Search(len(ends), func(n int) bool { return pairs[ends[n]].old > p.old })
		if n > 0 {
			previous[i] = ends[n-1]
		}
		if n == len(ends) {
			ends = append(ends, i)
		}
		ends[n] = i
	}
	if len(ends) == 0 {
		return nil
	}
	var chain []pair
	for i := ends[len(ends)-1]; len(chain) < len(ends); i = previous[i] {
		chain = append(chain, pairs[i])
	}
	slices.Reverse(chain)
	return chain
}

// A gap is what lies between two lines that stayed in place.
type gap struct {
	// start is its first line, and end the line after its last.
	start, end pair
	// head and tail count the lines that are alike from its start, and from its
	// end. They overlap if the change could have happened at several places.
	head, tail int
}

// gaps lists the gaps around the anchors.
func gaps(before, after []Line, anchors []pair) []gap {
	var all []gap
	var start pair
	for _, end := range append(slices.Clip(anchors), pair{len(before), len(after)}) {
		g := gap{start: start, end: end}
		for g.head < g.shorter() && before[start.old+g.head] == after[start.new+g.head] {
			g.head++
		}
		for g.tail < g.shorter() && before[end.old-1-g.tail] == after[end.new-1-g.tail] {
			g.tail++
		}
		if start != end {
			all = append(all, g)
		}
		start = pair{end.old + 1, end.new + 1}
	}
	return all
}

// shorter is the gap's length in the content that has fewer lines there.
func (g gap) shorter() int { return min(g.end.old-g.start.old, g.end.new-g.start.new) }

// changed returns the lines that differ, with the change as far down as it can be.
// That is where Git shows it.
func (g gap) changed() (from, to pair) {
	tail := min(g.tail, g.shorter()-g.head)
	return pair{g.start.old + g.head, g.start.new + g.head}, pair{g.end.old - tail, g.end.new - tail}
}

// slack says how many lines further up the change could have happened.
func (g gap) slack() int {
	if g.end.old-g.start.old == g.end.new-g.start.new {
		return 0
	}
	return max(0, g.head+g.tail-g.shorter())
}
