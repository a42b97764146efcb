package verify

import (
	"cmp"
	"math"
	"slices"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/objects"
)

// tieByPatch ties commits to the sessions that the notes on their patches lead to.
func (q *makerSearch) tieByPatch(open []*Making) error {
	open = slices.DeleteFunc(open, func(m *Making) bool { return q.patches[m.ID] == "" || len(m.Parents) > 1 })
	patches := lists.Set(lists.Map(open, func(m *Making) objects.ID { return q.patches[m.ID] }))
	notes, damage := q.PatchNotes(q.tips.Ledger, patches)
	q.Damage = cmp.Or(q.Damage, damage)
	var prefixes []string
	for _, patch := range patches {
		notes[patch] = append(notes[patch], q.Store.KeptNotes(patch)...)
		for _, note := range notes[patch] {
			prefixes = append(prefixes, lists.Map(note.Sessions, objects.SessionID.Prefix)...)
		}
	}
	q.read(prefixes)

	matches := map[objects.ID][]match{}
	for _, m := range open {
		for _, note := range notes[q.patches[m.ID]] {
			if found := matchNote(m.Commit, note, q.sessions); len(found.ties) > 0 {
				matches[m.ID] = append(matches[m.ID], found)
			}
		}
	}
	repeated, err := q.findRepeats(matches)
	for id, found := range matches {
		q.Of[id].settle(found, repeated[id])
	}
	return err
}

// A match is a note on a commit's patch, and the ties that follow from it.
type match struct {
	note objects.PatchNote
	ties []Tie
	// isOlder is set if the commit may have been written before a session, and only rebased since.
	isOlder bool
}

// matchNote ties a commit to the note's sessions that count, unless it is older than one of them.
// If only its author date is, and the change never had that date, they are merely in question.
func matchNote(commit git.Commit, note objects.PatchNote, sessions map[objects.SessionID]*Session) match {
	found := match{note: note}
	for _, id := range note.Sessions {
		s := sessions[id]
		link := LinkSquashed
		switch {
		case !s.MadeCommit():
			continue
		case s.listsCommit(commit.ID) || note.Files == nil && s.commit() == commit.ID:
			link = LinkMade
		case commit.Time < s.firstSecond():
			return match{}
		case note.Files == nil && s.Kind() == objects.Run && commit.Authored < s.firstSecond():
			return match{} // Every commit of a run is authored while it lasts.
		case note.Files == nil:
			link = s.linkTo(note.ID)
		}
		if link == LinkUnproven {
			continue
		}
		found.ties = append(found.ties, Tie{ID: id, Session: s, Link: link})
		if link != LinkMade && !s.mayBeAuthoredAt(commit.Authored) && !slices.Contains(note.Authored, commit.Authored) {
			found.isOlder = true
		}
	}
	return found
}

// settle picks among the matches of a commit. If the patch repeats an earlier one of
// the history, or the matches credit different personas, none of them shows who wrote it.
func (m *Making) settle(matches []match, repeated bool) {
	best := matches[0]
	for _, other := range matches {
		if other.rank() >= best.rank() {
			best = other
		}
	}
	disagrees := func(other match) bool { return !slices.Equal(other.personas(), best.personas()) }
	if best.rank() < LinkMade && (repeated || best.isOlder || slices.ContainsFunc(matches, disagrees)) {
		for _, other := range matches {
			for _, tie := range other.ties {
				m.tie(tie.Session, LinkNamed)
			}
		}
		return
	}
	for _, tie := range best.ties {
		m.tie(tie.Session, tie.Link)
	}
	if best.note.Files != nil {
		m.Note = &best.note
	}
}

func (m match) rank() Link {
	if m.isOlder {
		return LinkNamed
	}
	return m.ties[0].Link
}

func (m match) personas() []string {
	return lists.Set(lists.Map(m.ties, func(t Tie) string { return t.Session.Receipt.Attribution.Persona.ID }))
}

// findRepeats finds the commits whose history already has their patch. Someone has
// undone that change and made it again, and may have typed it.
func (q *makerSearch) findRepeats(matches map[objects.ID][]match) (map[objects.ID]bool, error) {
	if len(matches) == 0 {
		return nil, nil
	}
	var ids []objects.ID
	since := int64(math.MaxInt64)
	earlier := map[objects.ID][]objects.ID{}
	for id, found := range matches {
		ids = append(ids, id)
		for _, one := range found {
			since = min(since, one.ties[0].Session.firstSecond())
			if whole := one.ties[0].Session.Receipt.Patch; one.note.Files != nil || whole != nil && whole.Commits > 1 {
				// The change may be there as several commits, none of which has its patch.
				earlier[id] = append(earlier[id], one.note.Commit)
			}
		}
	}
	twins, err := q.lookalikesByPatch(ids, since)
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		if same := twins[q.patches[id]]; len(same) > 1 {
			earlier[id] = append(earlier[id], same...)
		}
	}
	if len(earlier) == 0 {
		return nil, nil
	}
	history, err := q.repo.Ancestry(git.Revisions(ids), since)
	repeated := map[objects.ID]bool{}
	for id, others := range earlier {
		repeated[id] = history.Follows(id, others)
	}
	return repeated, err
}

// lookalikesByPatch groups by their patches the commits and those of their ancestors that may have the same.
func (q *makerSearch) lookalikesByPatch(ids []objects.ID, since int64) (map[objects.ID][]objects.ID, error) {
	ids, err := q.repo.Lookalikes(ids, since)
	if err != nil {
		return nil, err
	}
	unknown := slices.DeleteFunc(slices.Clone(ids), func(id objects.ID) bool { return q.patches[id] != "" })
	commits, err := q.repo.Commits(unknown)
	if err != nil {
		return nil, err
	}
	err = q.identifyPatches(lists.Map(commits, q.newMaking))
	byPatch := map[objects.ID][]objects.ID{}
	for _, id := range ids {
		byPatch[q.patches[id]] = append(byPatch[q.patches[id]], id)
	}
	return byPatch, err
}
