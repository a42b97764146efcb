package history

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/team/gate"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// Find is [verify.Reader.Resolve] for commands that only show a session. It also
// takes a commit whose message names no session. Such a commit stands for the run
// that made it or its capture, or else for a check of it. others lists its remaining sessions.
//
// Commands that change a session must not use it, because it picks among several.
func Find(reader verify.Reader, ref string) (target verify.Target, others []verify.Target, err error) {
	target, err = resolve(reader, ref)
	// Who names a check that has just failed wants to see that failure, on whichever files it ran.
	if errors.Is(err, objects.NotFound) || err == nil && target.Named.IsCheck(ref) {
		if failure := reader.LastFailure(ref); failure != nil {
			target, err = resolve(reader, string(failure.ID))
		}
	}
	if !errors.Is(err, objects.NotFound) {
		return target, nil, err
	}
	commit, notCommit := reader.Store.Repo.Resolve(ref)
	if notCommit != nil {
		return target, nil, err
	}
	found, searchErr := sessionsOf(reader, commit)
	if searchErr != nil {
		return target, nil, searchErr
	}
	if len(found) == 0 {
		return target, nil, err
	}
	return found[0], found[1:], nil
}

// sessionsOf lists the runs that made a commit, its captures and its checks, the most telling first.
func sessionsOf(reader verify.Reader, commit git.Commit) ([]verify.Target, error) {
	recent, err := sessionsSince(reader, commit)
	if err != nil {
		return nil, err
	}
	ids, err := runsAtWork(reader.Store.Repo, commit, recent.unfinished)
	if err != nil {
		return nil, err
	}
	makers, err := reader.Makers(recent.tips, []git.Commit{commit}, verify.Inquiry{Later: recent.checkpoints})
	if err != nil {
		return nil, err
	}
	for _, tie := range makers.Of[commit.ID].Ties {
		if tie.Link > verify.LinkNamed {
			ids = append(ids, tie.ID)
		}
	}
	ids = slices.Concat(ids, recent.checks, checksOfContent(reader, commit))
	if len(ids) == 0 {
		// Damage matters only if it may be the reason why nothing was found.
		return nil, cmp.Or(recent.damage, makers.Damage)
	}
	slices.Sort(ids)
	var found []verify.Target
	for _, id := range slices.Compact(ids) {
		target, err := resolve(reader, string(id))
		if err != nil {
			return nil, err
		}
		found = append(found, target)
	}
	slices.SortStableFunc(found, func(a, b verify.Target) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(b.Named.StartedAt(), a.Named.StartedAt()))
	})
	return found, nil
}

// Checkpoints lists the checkpoints of the runs whose commands may have made a commit.
func Checkpoints(reader verify.Reader, commit git.Commit) ([]string, error) {
	if len(commit.Message.Sessions()) > 0 {
		return nil, nil
	}
	recent, err := sessionsSince(reader, commit)
	return recent.checkpoints, err
}

// rank orders a commit's sessions: its run or capture, then checks that did not pass, then
// those that passed, and last the attempts that no longer count.
func rank(t verify.Target) int {
	s := t.Named
	switch verdict := t.VerdictOf(s); {
	case s.Kind().Authors():
		return 0
	case t.Superseded(s) || verdict == verify.Revoked || verdict == verify.Abandoned:
		return 3
	case s.Receipt != nil && s.Receipt.Status == objects.Succeeded:
		return 2
	}
	return 1
}

// A runSpan is a run that moved HEAD from start to end.
type runSpan struct {
	session    objects.SessionID
	start, end objects.ID
}

// candidates are the sessions that may have to do with a commit.
type candidates struct {
	tips refs.Tips
	// checkpoints are those of the runs that have one. The other runs are unfinished, or have failed.
	checkpoints []string
	unfinished  []runSpan
	// checks were started on the commit itself.
	checks []objects.SessionID
	// damage is set if a part of the ledger cannot be read.
	damage error
}

func (c *candidates) add(s *verify.Session, commit git.Commit) {
	if s.Request == nil {
		return
	}
	start := s.Request.StartHead
	switch kind := s.Kind(); {
	case kind.Repeatable():
		if start == commit.ID {
			c.checks = append(c.checks, s.ID)
		}
	case kind.Commits():
		if checkpoint := s.Journal.Find(objects.CheckpointCommitted).Data.Commit; checkpoint != "" {
			c.checkpoints = append(c.checkpoints, string(checkpoint))
		} else if s.Err == nil && ranAt(s, time.Unix(commit.Authored, 0)) {
			// After a rollback, the command's commits are below the saved work. Otherwise
			// nothing records where the run left HEAD, so the date must do.
			if saved := s.Journal.Find(objects.RolledBack).Data.Commit; saved != "" {
				c.unfinished = append(c.unfinished, runSpan{s.ID, start, saved})
			} else if s.Receipt == nil && !s.Isolated() {
				c.unfinished = append(c.unfinished, runSpan{s.ID, start, commit.ID})
			}
		}
	}
}

// ranAt reports whether a session's command was running during some second.
// It says no for an interrupted one, whose end is unknown.
func ranAt(s *verify.Session, second time.Time) bool {
	if second.Before(s.StartedAt().Time().Truncate(time.Second)) {
		return false
	}
	if status, outcome := s.Journal.Outcome(); status != "" {
		return !second.After(outcome.At.Time())
	}
	return s.Live
}

// clockSlack allows for a commit that was dated by a clock which ran ahead.
const clockSlack = 24 * time.Hour

// sessionsSince reads the sessions that ended after a commit was made. No index
// leads from a commit to a session, and no earlier session can have met it.
func sessionsSince(reader verify.Reader, commit git.Commit) (candidates, error) {
	tips, err := reader.Store.Tips()
	found := candidates{tips: tips}
	if err != nil {
		return found, err
	}
	visit := EachSession(func(s *verify.Session) { found.add(s, commit) })
	since := time.Unix(commit.Time, 0).Add(-clockSlack)
	walk := Walk{Visit: visit, MaxKeys: maxWalk, Enough: since.After}
	if since.Before(time.Now()) && walk.Run(reader, tips) {
		return found, nil
	}
	found = candidates{tips: tips}
	found.damage = Scan(reader, tips, visit)
	return found, nil
}

// runsAtWork picks the runs that started below the commit, and have it on the line of first
// parents that leads to their end. Having no checkpoint, such a run is credited with nothing.
func runsAtWork(repo *git.Repo, commit git.Commit, runs []runSpan) ([]objects.SessionID, error) {
	if len(runs) == 0 {
		return nil, nil
	}
	revs := []string{"^" + string(commit.ID)}
	for _, run := range runs {
		revs = append(revs, string(run.end), string(run.start))
	}
	descendants, err := repo.RevList(revs, "--ancestry-path", "--ignore-missing")
	if err != nil {
		return nil, err
	}
	hasCommit := map[objects.ID]bool{commit.ID: true}
	for _, id := range descendants {
		hasCommit[id] = true
	}
	var makers []objects.SessionID
	for _, run := range runs {
		if !hasCommit[run.end] || hasCommit[run.start] {
			continue
		}
		follows, err := repo.IsAncestor(run.start, commit.ID)
		if err != nil {
			return nil, err
		}
		if !follows {
			continue
		}
		line, err := repo.RevList([]string{string(run.end), "^" + string(run.start)}, "--first-parent")
		if err != nil {
			return nil, err
		}
		if slices.Contains(line, commit.ID) {
			makers = append(makers, run.session)
		}
	}
	return makers, nil
}

// checksOfContent finds the sessions that decide the commit's own checks. They may
// have run on another commit with the same content, as before a reword.
// A commit whose policy cannot be applied has none.
func checksOfContent(reader verify.Reader, commit git.Commit) (ids []objects.SessionID) {
	needs, err := gate.Decide(reader.Store.Repo, gate.Commit(commit))
	if err != nil {
		return nil
	}
	for _, check := range needs.Policy.Rules.Checks {
		needs.Change.Require = append(needs.Change.Require, check.Name)
	}
	tips, err := reader.Store.Tips()
	if err != nil {
		return nil
	}
	report, assessment, err := needs.Judge(reader.Store, tips.Ledger)
	if err != nil {
		return nil
	}
	for _, pass := range assessment.Record.Receipts {
		ids = append(ids, pass.Session)
	}
	for _, problem := range report.Problems {
		if problem.Session != "" && problem.Code != objects.AttributionMismatch {
			ids = append(ids, problem.Session)
		}
	}
	return ids
}
