package blame

import (
	"cmp"
	"slices"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// The origins that have no session.
var (
	person  = Origin{Basis: Exact}
	unclear = Origin{Basis: Named}
)

// An authorship is what is known about the lines that one commit added.
type authorship struct {
	git.Commit
	// sessions are those that the message names.
	sessions []objects.SessionID
	// cut is set if a shallow clone lacks the commit's parents.
	cut bool

	// run is set if a run made the whole commit.
	run *Origin
	// inPlace holds the records whose line numbers are this commit's, and moved
	// those of commits that were rebased, amended or squashed into it.
	inPlace, moved []*record
	// named holds the runs that the commit names, and whose lines are unknown.
	named []*verify.Session
	// unproven is set if the commit names a session that has no proven receipt.
	unproven bool
}

// span is the commit's change against its first parent.
func (c *authorship) span() git.Span {
	if len(c.Parents) == 0 {
		return git.Span{Tip: c.ID}
	}
	return git.Span{Base: c.Parents[0], Tip: c.ID}
}

// origins gives the origin of each of the file's lines. If any record has moved,
// they must be all the lines that the commit added to the file.
func (c *authorship) origins(repo *git.Repo, file git.AddedFile) ([]*Origin, error) {
	if c.run != nil {
		return slices.Repeat([]*Origin{c.run}, len(file.Lines)), nil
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
	for _, run := range c.named {
		suspects = append(suspects, runOrigin(run, Named))
	}
	if c.unproven || c.cut && len(c.sessions) > 0 {
		suspects = append(suspects, &unclear)
	}
	rest := agreed(suspects)
	for i, origin := range t.origins {
		if origin == nil && len(suspects) == 0 && t.doubts(i) {
			origin = &unclear
		}
		t.origins[i] = cmp.Or(origin, rest)
	}
	return t.origins, nil
}

// agreed gives the origin of a line that any of the suspects, or a person, may
// have written. It keeps only what all the suspects have in common.
func agreed(suspects []*Origin) *Origin {
	if len(suspects) == 0 {
		return &person
	}
	common := *suspects[0]
	common.Basis = Named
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
