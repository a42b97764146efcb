package session

import (
	"cmp"
	"slices"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/objects"
)

// maxMoves bounds what is read of HEAD's log, and so the commits that a run lists.
const maxMoves = 2000

// journalCheckpoint records a run's checkpoint, and which of the commits before it are the run's own.
func (s *Session) journalCheckpoint(end git.Commit, patch *objects.Patch, adopted bool) error {
	saved := s.Journal.Saved
	_, outcome := saved.Journal.Outcome()
	change := &runChange{
		repo: s.Workspace.Tree, start: s.Journal.Request.StartHead, end: end, stashes: s.Workspace.Stashes(),
		from: saved.StartedAt().Time().Unix(), to: outcome.At.Time().Unix(), changed: map[git.Span][]string{},
	}
	made, err := change.madeCommits(s.Journal.Request.Attribution)
	if err != nil {
		return err
	}
	data := objects.EventData{Commit: end.ID, Tree: end.Tree, Patch: patch, Adopted: adopted}
	s.Journal.AddWithExt(objects.CheckpointCommitted, data, objects.AuthorshipExt{Made: made}.Ext())
	s.keepNotes(end.ID, patch, made)
	return nil
}

// A runChange is what a run has committed.
type runChange struct {
	repo  *git.Repo
	start objects.ID
	end   git.Commit
	// from and to are the first and the last second of its command.
	from, to int64
	// stashes are those that were there before.
	stashes []objects.ID
	// own are the changes of the commits that the run made.
	own []git.Span
	// changed has the files of the spans that have been asked for.
	changed map[git.Span][]string
	// parts is nil until it is needed.
	parts map[lineage]part
}

// A part is what a run's command has done to a commit.
type part int

const (
	brought part = iota
	amended
	written
)

func (c *runChange) isOneCommit() bool { return slices.Equal(c.end.Parents, []objects.ID{c.start}) }

// madeCommits tells the commits that a run made from those that its command only brought in.
func (c *runChange) madeCommits(who objects.Attribution) (*objects.MadeCommits, error) {
	if c.isOneCommit() {
		c.own = []git.Span{c.end.Span()}
		return &objects.MadeCommits{Borrowed: c.borrows(who), Moved: c.movesLines()}, nil
	}
	added, err := commitsOf(c.repo, git.Revisions([]objects.ID{c.end.ID}, c.start))
	if err := cmp.Or(err, c.findParts()); err != nil {
		return nil, err
	}
	byPart := map[part][]objects.ID{}
	spans := map[part][]git.Span{}
	for _, commit := range added {
		p := c.parts[lineageOf(commit)]
		if commit.ID == c.end.ID {
			p = written
		}
		byPart[p] = append(byPart[p], commit.ID)
		// A merge's patch has the lines of all that it merges.
		if len(commit.Parents) == 1 {
			spans[p] = append(spans[p], commit.Span())
		}
	}
	c.own = spans[written]
	patches, err := c.repo.PatchIDs(slices.Concat(c.own, spans[amended]))
	list := func(ids []objects.ID) []objects.OwnCommit {
		withPatch := func(id objects.ID) objects.OwnCommit { return objects.OwnCommit{ID: id, Patch: patches[id]} }
		return lists.Map(ids[:min(len(ids), maxMoves)], withPatch)
	}
	return &objects.MadeCommits{
		Brought: len(added) - len(byPart[written]), Own: list(byPart[written]), Amended: list(byPart[amended]),
		Borrowed: c.borrows(who), Moved: c.movesLines(),
	}, err
}

// findParts learns from HEAD's log which commits the command wrote, and which it amended.
func (c *runChange) findParts() error {
	if c.parts != nil {
		return nil
	}
	c.parts = map[lineage]part{}
	log, err := c.repo.Moves("HEAD", maxMoves)
	if err != nil {
		return err
	}
	if len(log) == 0 || log[0].To != c.end.ID {
		return c.findPartsByDate()
	}
	for _, s := range stepsOf(log, c.start, c.from, c.to) {
		// Git may have dropped a commit that the log has.
		commit, absent := c.repo.Resolve(string(s.to))
		before, _ := c.repo.Resolve(string(s.from))
		if isReworded := s.part == amended && before.Tree == commit.Tree; absent == nil && !isReworded {
			c.parts[lineageOf(commit)] = max(c.parts[lineageOf(commit)], s.part)
		}
	}
	return nil
}

// findPartsByDate is for a HEAD without a log. The command wrote the commits that have the
// checkpoint's author and a date within the run, unless they may have been fetched.
func (c *runChange) findPartsByDate() error {
	revs := append(git.Revisions([]objects.ID{c.end.ID}, c.start), "^FETCH_HEAD")
	local, err := commitsOf(c.repo, revs, "--ignore-missing", "--not", "--remotes", "--not")
	isDuring := func(date int64) bool { return c.from <= date && date <= c.to }
	for _, commit := range local {
		switch {
		case isDuring(commit.Authored) && commit.Author.ID == c.end.Author.ID:
			c.parts[lineageOf(commit)] = written
		case isDuring(commit.Time):
			c.parts[lineageOf(commit)] = amended // Or it was only picked.
		}
	}
	return err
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

// A step is a move of HEAD to a commit that a command has written or amended.
type step struct {
	from, to objects.ID
	part     part
}

// stepsOf picks from HEAD's log, newest first, the steps between two seconds. The log does not show where
// in the first of them the run began, so it is taken to be the last time that HEAD came to the run's start.
func stepsOf(log []git.Move, start objects.ID, from, to int64) (steps []step) {
	isEarlier := func(m git.Move) bool { return m.Time() < from || m.Time() == from && m.To == start }
	if i := slices.IndexFunc(log, isEarlier); i >= 0 {
		log = log[:i]
	}
	at := start
	parts := map[objects.ID]part{}
	for _, move := range slices.Backward(log) {
		if p := partOf(move.Action, parts[at]); p != brought && move.Time() <= to {
			parts[move.To] = p
			steps = append(steps, step{at, move.To, p})
		}
		at = move.To
	}
	return steps
}

// partOf reads an action of HEAD's log, given the command's part in the commit that HEAD was at.
func partOf(action string, before part) part {
	_, how, _ := strings.Cut(action, " (")
	switch {
	case action == "commit" || action == "commit (merge)" || action == "revert":
		return written
	case how == "amend)" && before == written:
		return written
	case slices.Contains([]string{"amend)", "fixup)", "squash)", "continue)", "cherry-pick)"}, how):
		return amended // The last two end a conflict.
	}
	return brought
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
	for _, own := range made.Own {
		if own.Patch != "" {
			patches[own.Patch] = own.ID
		}
	}
	// A run that only pulled has the very patch of what it pulled.
	onlyBrought := made.Brought > 0 && len(patches) == 0
	if whole != nil && !onlyBrought {
		patches[whole.ID] = end
	}
	for patch, commit := range patches {
		// A run must not lose its receipt over a note.
		_ = s.Host.Store.KeepNote(objects.PatchNote{ID: patch, Commit: commit, Sessions: []objects.SessionID{s.ID}})
	}
}
