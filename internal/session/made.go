package session

import (
	"slices"
	"strings"
	"sync"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
)

// maxMoves bounds what is read of HEAD's log, and so the commits that a run lists.
const maxMoves = 2000

// journalCheckpoint records a run's checkpoint, and which of the commits before it are the run's own.
func (s *Session) journalCheckpoint(end git.Commit, patch *objects.Patch, adopted bool) error {
	saved := s.Journal.Saved
	_, outcome := saved.Journal.Outcome()
	from, to := saved.StartedAt().Time().Unix(), outcome.At.Time().Unix()
	made, err := madeCommits(s.Workspace.Tree, s.Journal.Request, end, from, to)
	if err != nil {
		return err
	}
	data := objects.EventData{Commit: end.ID, Tree: end.Tree, Patch: patch, Adopted: adopted}
	s.Journal.AddWithExt(objects.CheckpointCommitted, data, objects.AuthorshipExt{Made: made}.Ext())
	s.keepNotes(end.ID, patch, made)
	return nil
}

// madeCommits tells the commits that a run made from those that its command only brought in.
// It returns nil if HEAD's log does not tell. The command ran from one second to another.
func madeCommits(
	repo *git.Repo, request *objects.Request, end git.Commit, from, to int64,
) (*objects.MadeCommits, error) {
	start := request.StartHead
	change := runChange{repo: repo, start: start, end: end}
	change.written = sync.OnceValues(func() (map[lineage]bool, error) {
		return writtenLineages(repo, start, end.ID, from, to)
	})
	if slices.Equal(end.Parents, []objects.ID{start}) {
		change.own = []git.Span{end.Span()}
		return &objects.MadeCommits{Borrowed: change.borrows(request.Attribution, from)}, nil
	}
	isWritten, err := change.written()
	if err != nil || isWritten == nil {
		return nil, err
	}
	added, err := commitsOf(repo, []string{string(end.ID), "^" + string(start)})
	if err != nil {
		return nil, err
	}
	isBrought := func(c git.Commit) bool { return c.ID != end.ID && !isWritten[lineageOf(c)] }
	own := slices.DeleteFunc(slices.Clone(added), isBrought)
	for _, commit := range own {
		// A merge's patch has the lines of all that it merges.
		if len(commit.Parents) == 1 {
			change.own = append(change.own, commit.Span())
		}
	}
	patches, err := repo.PatchIDs(change.own)
	made := &objects.MadeCommits{Brought: len(added) - len(own), Borrowed: change.borrows(request.Attribution, from)}
	for _, commit := range own[:min(len(own), maxMoves)] {
		made.Own = append(made.Own, objects.OwnCommit{ID: commit.ID, Patch: patches[commit.ID]})
	}
	return made, err
}

// writtenLineages tells which commits a run's command wrote. It returns nil if HEAD's log does not tell.
func writtenLineages(repo *git.Repo, start, end objects.ID, from, to int64) (map[lineage]bool, error) {
	log, err := repo.Moves("HEAD", maxMoves)
	if err != nil || len(log) == 0 || log[0].To != end {
		return nil, err
	}
	// Git may have dropped a commit that the log has.
	revs := git.Revisions(writtenCommits(log, start, from, to))
	written, err := commitsOf(repo, revs, "--no-walk", "--ignore-missing")
	isWritten := map[lineage]bool{}
	for _, commit := range written {
		isWritten[lineageOf(commit)] = true
	}
	return isWritten, err
}

// A lineage is what a commit keeps through a rebase or a cherry-pick.
type lineage struct {
	author   objects.Identity
	authored int64
	subject  string
}

func lineageOf(c git.Commit) lineage {
	subject, _, _ := strings.Cut(string(c.Message), "\n")
	return lineage{c.Author, c.Authored, subject}
}

// writtenCommits picks from HEAD's log, newest first, the commits that were written anew
// between two seconds. The log does not show where in the first of them the run began, so
// it is taken to be the last time that HEAD came to the run's start.
func writtenCommits(log []git.Move, start objects.ID, from, to int64) (written []objects.ID) {
	isEarlier := func(m git.Move) bool { return m.Time() < from || m.Time() == from && m.To == start }
	if i := slices.IndexFunc(log, isEarlier); i >= 0 {
		log = log[:i]
	}
	at := start
	for _, move := range slices.Backward(log) {
		isNew := slices.Contains([]string{"commit", "commit (merge)", "revert"}, move.Action)
		amendsOwn := move.Action == "commit (amend)" && slices.Contains(written, at)
		if (isNew || amendsOwn) && move.Time() <= to {
			written = append(written, move.To)
		}
		at = move.To
	}
	return written
}

func commitsOf(repo *git.Repo, revs []string, options ...string) ([]git.Commit, error) {
	if len(revs) == 0 {
		return nil, nil
	}
	ids, err := repo.RevList(revs, options...)
	if err != nil {
		return nil, err
	}
	return repo.Commits(ids)
}

// keepNotes lets a run be found by its whole change, and by each commit that it made.
func (s *Session) keepNotes(end objects.ID, whole *objects.Patch, made *objects.MadeCommits) {
	patches := map[objects.ID]objects.ID{}
	if made != nil {
		for _, own := range made.Own {
			if own.Patch != "" {
				patches[own.Patch] = own.ID
			}
		}
	}
	// A run that only pulled has the very patch of what it pulled.
	onlyBrought := made != nil && made.Brought > 0 && len(patches) == 0
	if whole != nil && !onlyBrought {
		patches[whole.ID] = end
	}
	for patch, commit := range patches {
		// A run must not lose its receipt over a note.
		_ = s.Host.Store.KeepNote(objects.PatchNote{ID: patch, Commit: commit, Sessions: []objects.SessionID{s.ID}})
	}
}
