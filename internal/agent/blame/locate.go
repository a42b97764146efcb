package blame

import (
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
)

// A target is the lines that a commit added to a file, while their origins are
// being found. A line is known by its index among them.
type target struct {
	lines   []git.AddedLine
	origins []*Origin
	// digests and byNumber are made on first use, since lines that have not moved need neither.
	digests  []objects.LineDigest
	byNumber map[int]int
	// lost holds the digests of recorded lines that were not found.
	lost map[objects.LineDigest]bool
}

func newTarget(lines []git.AddedLine) *target {
	return &target{lines: lines, origins: make([]*Origin, len(lines))}
}

// placeByNumber is for a record of this very content.
func (t *target) placeByNumber(file *recordedFile) {
	for i, line := range t.lines {
		if t.origins[i] == nil {
			t.origins[i] = file.owner(line.Number)
		}
	}
}

// unplaced returns the lines that have no origin yet, by their digest.
func (t *target) unplaced() map[objects.LineDigest][]int {
	if t.byNumber == nil {
		t.byNumber = map[int]int{}
		t.lost = map[objects.LineDigest]bool{}
		for i, line := range t.lines {
			t.digests = append(t.digests, objects.SumLine(line.Text))
			t.byNumber[line.Number] = i
		}
	}
	lines := map[objects.LineDigest][]int{}
	for i, digest := range t.digests {
		if t.origins[i] == nil {
			lines[digest] = append(lines[digest], i)
		}
	}
	return lines
}

// doubts reports whether a line has the text of a recorded line that was not found.
func (t *target) doubts(line int) bool { return len(t.lost) > 0 && t.lost[t.digests[line]] }

// intactWeight is how many letters and digits moved lines need before their text alone counts as
// proof, where every recorded line of the file is still there. Elsewhere it takes text.TellingWeight.
const intactWeight = 5

// placeByText finds the lines of a record after a rebase, an amend or a squash
// has moved them. It leaves a line out rather than guess.
func (t *target) placeByText(file *recordedFile, samePatch bool) {
	s := newSearch(t, file)
	enough := text.TellingWeight
	switch {
	case samePatch:
		enough = 0
	case s.intact():
		enough = intactWeight
	}
	s.placeBlocks(enough)
	s.placeBetweenNeighbours()
	s.placeRepeats(enough)
	for _, c := range s.claims {
		if !c.placed {
			t.lost[c.digest] = true
		}
	}
}

// A claim is one recorded line.
type claim struct {
	number int
	digest objects.LineDigest
	origin *Origin
	// shift is how far down the line has moved, once it is placed.
	shift  int
	placed bool
}

// A search looks for the claims of one recorded file in a target.
type search struct {
	target *target
	claims []claim
	// wanted lists the claims that were unplaced at the last count, and offered the lines.
	wanted, offered map[objects.LineDigest][]int
}

func newSearch(t *target, file *recordedFile) *search {
	s := &search{target: t}
	for _, lines := range file.ranges {
		for number, digest := range lines.LineDigests() {
			s.claims = append(s.claims, claim{number: number, digest: digest, origin: lines.origin})
		}
	}
	s.count()
	return s
}

func (s *search) count() {
	s.offered = s.target.unplaced()
	s.wanted = map[objects.LineDigest][]int{}
	for i, c := range s.claims {
		if !c.placed {
			s.wanted[c.digest] = append(s.wanted[c.digest], i)
		}
	}
}

func (s *search) intact() bool {
	for digest, claims := range s.wanted {
		if len(s.offered[digest]) < len(claims) {
			return false
		}
	}
	return true
}

// unique reports whether just one claim and just one line have this claim's text.
func (s *search) unique(i int) bool {
	digest := s.claims[i].digest
	return len(s.wanted[digest]) == 1 && len(s.offered[digest]) == 1
}

// fits reports whether an unplaced claim, moved by shift, meets an unplaced line with its text.
func (s *search) fits(i, shift int) bool {
	line, added := s.target.byNumber[s.claims[i].number+shift]
	return added && !s.claims[i].placed && s.target.origins[line] == nil && s.target.digests[line] == s.claims[i].digest
}

// block returns the first and last of the adjacent claims around i that fit with the same shift.
func (s *search) block(i, shift int) (first, last int) {
	first, last = i, i
	for first > 0 && s.claims[first-1].number == s.claims[first].number-1 && s.fits(first-1, shift) {
		first--
	}
	for last+1 < len(s.claims) && s.claims[last+1].number == s.claims[last].number+1 && s.fits(last+1, shift) {
		last++
	}
	return first, last
}

func (s *search) place(first, last, shift int) {
	for i := first; i <= last; i++ {
		c := &s.claims[i]
		c.placed = true
		c.shift = shift
		s.target.origins[s.target.byNumber[c.number+shift]] = c.origin
	}
}

// placeBlocks places each unique line with the lines around it, if they weigh enough.
func (s *search) placeBlocks(enough int) {
	for i := 0; i < len(s.claims); i++ {
		if !s.unique(i) {
			continue
		}
		shift := s.target.lines[s.offered[s.claims[i].digest][0]].Number - s.claims[i].number
		if !s.fits(i, shift) {
			continue
		}
		first, last := s.block(i, shift)
		total := 0
		for _, c := range s.claims[first : last+1] {
			total += text.Weight(s.target.lines[s.target.byNumber[c.number+shift]].Text)
		}
		if total >= enough {
			s.place(first, last, shift)
		}
		i = last
	}
}

// placeBetweenNeighbours places a line that has moved just as far as the placed
// lines before and after it. For a unique line, one of the two will do. The top
// of the file counts as a line that has not moved.
func (s *search) placeBetweenNeighbours() {
	before := 0
	next := 0
	for i := range s.claims {
		for next < len(s.claims) && (next <= i || !s.claims[next].placed) {
			next++
		}
		hasAfter := next < len(s.claims)
		shift := before
		found := false
		switch {
		case s.fits(i, before):
			found = s.unique(i) || hasAfter && s.claims[next].shift == before
		case hasAfter && s.unique(i):
			shift = s.claims[next].shift
			found = s.fits(i, shift)
		}
		if found {
			first, last := s.block(i, shift)
			s.place(first, last, shift)
		}
		if s.claims[i].placed {
			before = s.claims[i].shift
		}
	}
}

// placeRepeats places, in order, the lines whose text the commit adds exactly
// as often as the record has it. None of those can then be a person's.
func (s *search) placeRepeats(enough int) {
	s.count()
	for digest, claims := range s.wanted {
		lines := s.offered[digest]
		if len(lines) != len(claims) || text.Weight(s.target.lines[lines[0]].Text) < enough {
			continue
		}
		for n, i := range claims {
			s.place(i, i, s.target.lines[lines[n]].Number-s.claims[i].number)
		}
	}
}
