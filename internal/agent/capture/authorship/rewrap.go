package authorship

// A Rewrap is some old lines and some new ones that differ only in white space,
// line breaks included.
type Rewrap struct{ Old, New Span }

// A Span is the lines from one index up to, and without, another.
type Span struct{ From, To int }

// These bounds keep the search linear.
const (
	// maxRewrap is the most lines on either side of a rewrap that follows another, or begins a change.
	maxRewrap = 100
	// maxLoneRewrap is the same for one among other changes, in a change of up to maxIndexed lines.
	maxLoneRewrap = 12
	maxIndexed    = 10_000
)

// Rewraps finds the lines of a change in which only white space differs, in the order of the new ones.
func Rewraps(before, after []Line) (found []Rewrap) {
	var index map[Line]Span
	// next is where the last rewrap ended.
	var next pair
	for at := 0; at < len(after) && len(before) > 0; {
		r, ok := Rewrap{}, false
		if at == next.new {
			r, ok = rewrapAt(before, after, next)
		}
		if !ok && after[at].length() > 0 {
			if index == nil {
				index = joinings(before)
			}
			r, ok = rewrapAmong(index, after, at)
		}
		switch {
		case ok:
			found = append(found, r)
			next = pair{r.Old.To, r.New.To}
			at = next.new
		case at == next.new && after[at].length() == 0:
			next.new++ // An added empty line does not end a row of rewraps.
			at++
		default:
			at++
		}
	}
	return found
}

// rewrapAt joins the lines from a place on, until both sides are equally long.
func rewrapAt(before, after []Line, start pair) (Rewrap, bool) {
	isEmpty := after[start.new].length() == 0
	for !isEmpty && start.old < len(before) && before[start.old].length() == 0 {
		start.old++
	}
	var old, now Line
	end := start
	for end.old == start.old || end.new == start.new || old.length() != now.length() {
		switch takesOld := end.old == start.old || old.length() < now.length(); {
		case max(end.old-start.old, end.new-start.new) > maxRewrap:
			return Rewrap{}, false
		case takesOld && end.old < len(before):
			old = old.join(before[end.old])
			end.old++
		case !takesOld && end.new < len(after):
			now = now.join(after[end.new])
			end.new++
		default:
			return Rewrap{}, false
		}
	}
	return Rewrap{Span{start.old, end.old}, Span{start.new, end.new}}, old == now && isEmpty == (old.length() == 0)
}

// joinings indexes the short rows of lines that have words. A text that is there twice has an empty span.
func joinings(lines []Line) map[Line]Span {
	index := map[Line]Span{}
	for from := range min(len(lines), maxIndexed) {
		var joined Line
		for to := from; to < min(len(lines), from+maxLoneRewrap) && lines[to].length() > 0; to++ {
			joined = joined.join(lines[to])
			if _, seen := index[joined]; seen {
				index[joined] = Span{}
			} else if joined.Wordy() {
				index[joined] = Span{from, to + 1}
			}
		}
	}
	return index
}

// rewrapAmong finds the shortest row of new lines from one on that the index has.
func rewrapAmong(index map[Line]Span, after []Line, from int) (Rewrap, bool) {
	var joined Line
	for to := from; to < min(len(after), from+maxLoneRewrap); to++ {
		joined = joined.join(after[to])
		if old := index[joined]; old != (Span{}) {
			return Rewrap{old, Span{from, to + 1}}, true
		}
	}
	return Rewrap{}, false
}
