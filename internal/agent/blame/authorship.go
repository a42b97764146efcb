package blame

import (
	"cmp"
	"slices"
	"sync"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// The origins that have no session.
var (
	person     = Origin{Basis: objects.Exact}
	unclear    = Origin{Basis: objects.Named}
	unrecorded = Origin{Basis: objects.Unrecorded}
)

// An authorship is what is known about the lines that one commit added.
type authorship struct {
	*verify.Making
	// run is set if a run made the whole commit.
	run *Origin
	// movedByRun asks Git only once, and only if the run's receipt says that there are any.
	movedByRun func() (movedLines, error)
	// inPlace holds the records whose line numbers are this commit's, and moved
	// those of commits that were rebased, amended or squashed into it.
	inPlace, moved []*record
	// named holds the sessions that are in question, and whose lines are unknown.
	named []verify.Tie
	// isWhollyCaptured is set if a capture shows that the lines which it does not list are a person's.
	isWhollyCaptured bool
	// inDoubt is the origin of a line that cannot be looked for in the records.
	inDoubt *Origin
}

// newAuthorship sorts the sessions of a commit by what they show about its lines.
func newAuthorship(repo *git.Repo, making *verify.Making) *authorship {
	c := &authorship{Making: making, inDoubt: &unclear}
	if len(making.Ties) == 0 {
		c.inDoubt = new(Declared(making.Commit))
	}
	var captures []verify.Tie
	for _, tie := range making.Ties {
		switch {
		case tie.Link == verify.LinkSquashed:
		case tie.Link == verify.LinkUnproven:
			c.named = append(c.named, tie)
		case tie.Session.Kind() == objects.Capture && (tie.Link > verify.LinkNamed || tie.InMessage):
			captures = append(captures, tie)
		case c.Cut:
			c.named = append(c.named, verify.Tie{ID: tie.ID})
		case tie.IsExact():
			c.run = sessionOrigin(tie.Session, objects.Exact)
			find := func() (movedLines, error) { return findMovedLines(repo, tie.Session, c.Span()) }
			c.movedByRun = sync.OnceValues(find)
		default:
			c.named = append(c.named, tie)
		}
	}
	// In a squash, the latest session has the best claim to a line.
	slices.SortFunc(captures, func(a, b verify.Tie) int { return verify.LatestFirst(a.Session, b.Session) })
	for _, tie := range captures {
		c.addCapture(tie)
	}
	return c
}

func (c *authorship) addCapture(tie verify.Tie) {
	r := captureRecord(tie.Session)
	r.samePatch = tie.Link >= verify.LinkCopied
	switch {
	// A partial capture may have been cut down to fit another commit.
	case tie.Session.Receipt.Repository.Tree == c.Tree && !tie.Session.IsPartial():
		c.inPlace = append(c.inPlace, r)
	case !c.Cut:
		c.moved = append(c.moved, r)
	}
	// Git blames all older lines on a commit that is cut, so that has more than the session's.
	if c.Cut {
		c.named = append(c.named, verify.Tie{ID: tie.ID})
	} else if r.samePatch && !tie.Session.IsPartial() {
		c.isWhollyCaptured = true
	}
}

// origins gives the origin of each of the file's lines. If any record has moved, or
// there is a note, they must be all the lines that the commit added to the file.
func (c *authorship) origins(repo *git.Repo, file git.AddedFile) ([]*Origin, error) {
	if c.run != nil {
		moved, err := c.movedByRun()
		return runOrigins(c.run, file, moved), err
	}
	if c.Note != nil {
		return c.noted(file), nil
	}
	t := newTarget(file.Lines)
	for _, r := range c.inPlace {
		if recorded := r.files[text.Name(file.Path)]; recorded != nil {
			t.placeByNumber(recorded)
		}
	}
	var suspects []*Origin
	for _, r := range c.moved {
		recorded, err := r.counterpart(repo, c.Tree, file, t)
		switch {
		case err != nil:
			return nil, err
		case recorded == nil:
		case recorded.blob == file.Blob:
			t.placeByNumber(recorded)
		default:
			t.placeByText(recorded, r.samePatch)
			suspects = append(suspects, recorded.withoutDigests()...)
		}
	}
	for _, tie := range c.named {
		if tie.Link == verify.LinkUnproven {
			suspects = append(suspects, &unclear)
		} else {
			suspects = append(suspects, sessionOrigin(tie.Session, objects.Named))
		}
	}
	rest := c.otherwise(suspects)
	for i, origin := range t.origins {
		if origin == nil && len(suspects) == 0 && t.doubts(i) {
			origin = &unclear
		}
		t.origins[i] = cmp.Or(origin, rest)
	}
	return t.origins, nil
}

// otherwise is the origin of a line that no record lists.
func (c *authorship) otherwise(suspects []*Origin) *Origin {
	switch {
	case len(suspects) > 0:
		return agreed(suspects)
	case c.isWhollyCaptured:
		return &person
	case len(c.Ties) > 0:
		// What the message declares is about the lines that the records list.
		return &unrecorded
	}
	return c.inDoubt
}

// agreed gives the origin of a line that any of the suspects, or a person, may
// have written. It keeps only what all the suspects have in common.
func agreed(suspects []*Origin) *Origin {
	common := *suspects[0]
	common.Basis = objects.Named
	for _, other := range suspects[1:] {
		if other.Persona.ID != common.Persona.ID {
			return &unclear
		}
		common.Human = ifEqual(common.Human, other.Human)
		common.Model = ifEqual(common.Model, other.Model)
		common.Session = ifEqual(common.Session, other.Session)
	}
	return &common
}

func ifEqual[T comparable](a, b T) (value T) {
	if a == b {
		return a
	}
	return value
}
