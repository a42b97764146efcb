package report

import (
	"errors"
	"strings"
	"time"

	"example.com/git-pncc/internal/session/history"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// Latest reports on the publication that finished last.
func Latest(r verify.Reader) (Report, error) {
	s, err := lastPublication(r, "")
	if err != nil {
		return Report{}, err
	} else if s == nil {
		return Report{}, objects.Refuse(objects.NotFound, "no publication has a proven receipt here").
			Then("name what to report on, as in git pncc report --since 7d; " +
				"for a publication made elsewhere, git pncc fetch")
	}
	return ofSession(r, s)
}

// Named reports on what ref names. A commit stands for its latest publication,
// and only without one for the session that made it.
func Named(r verify.Reader, ref string) (Report, error) { return named(r, ref, false) }

// NamedWhole is Named, but a commit without a publication stands for all that is
// known of it: the sessions that made it, and the checks that its policy requires.
func NamedWhole(r verify.Reader, ref string) (Report, error) { return named(r, ref, true) }

func named(r verify.Reader, ref string, whole bool) (Report, error) {
	target, err := r.Resolve(ref)
	direct := err == nil && (target.Request || strings.HasPrefix(string(target.Named.ID), ref))
	if commit, noCommit := r.Store.Repo.Resolve(ref); !direct && noCommit == nil {
		s, searchErr := lastPublication(r, commit.ID)
		switch {
		case searchErr != nil:
			return Report{}, searchErr
		case s != nil:
			return ofSession(r, s)
		case whole:
			return alone(r, commit)
		case errors.Is(err, objects.NotFound):
			return ofMaker(r, commit.ID)
		}
	}
	if err != nil {
		return Report{}, err
	}
	return ofSession(r, target.Named)
}

// ofMaker reports on the run or the capture of a commit whose message names no session.
func ofMaker(r verify.Reader, commit objects.ID) (Report, error) {
	target, _, err := history.Find(r, string(commit))
	switch {
	case err == nil && target.Named.Kind() != objects.Check:
		return ofSession(r, target.Named)
	case err != nil && !errors.Is(err, objects.NotFound):
		return Report{}, err
	}
	return Report{}, objects.Refuse(objects.NotFound,
		"no receipt here tells of publishing or making commit %s", commit.Short()).
		Then("git pncc report A..B covers any commits; if it was published elsewhere, git pncc fetch")
}

func ofSession(r verify.Reader, s *verify.Session) (Report, error) {
	switch {
	case !proven(s):
		return Report{}, unproven(s)
	case s.Kind() != objects.Publish:
		return Report{Session: new(sessionOf(s))}, nil
	}
	tips, err := r.Store.Tips()
	if err != nil {
		return Report{}, err
	}
	publication, err := publicationOf(r, tips, s)
	return Report{Publication: publication}, err
}

func unproven(s *verify.Session) error {
	verdict := s.Verdict()
	if verdict == verify.Invalid || s.Untrusted != nil {
		return s.Refusal()
	}
	refusal := objects.Refuse(objects.WrongState,
		"%s is %s, and a report is made only from receipts that count", s.Label(), verdict)
	if verdict == verify.Draft {
		refusal.Cause = "that receipt stays in this clone, and a report is made only from those that are shared"
	}
	if verdict == verify.Queued {
		return refusal.Then("git pncc publish takes it up")
	}
	return refusal.Then("git pncc inspect %s", s.ID)
}

// lastPublication finds the publication of a commit that finished last, or returns
// nil. With no commit, any will do. A damaged or untrusted publication counts too,
// so that an older one is never mistaken for the latest.
func lastPublication(r verify.Reader, commit objects.ID) (*verify.Session, error) {
	tips, err := r.Store.Tips()
	if err != nil || len(tips.Ledger) == 0 {
		return nil, err
	}
	ledger := refs.Tips{Ledger: tips.Ledger}
	var last *verify.Session
	consider := history.EachSession(func(s *verify.Session) {
		counts := s.Verdict() == verify.Bound || s.Verdict() == verify.Invalid
		isWanted := counts && s.Kind() == objects.Publish && (commit == "" || s.Request.StartHead == commit)
		if isWanted && endsAfter(s, last) {
			last = s
		}
	})
	walk := history.Walk{
		Batch: 128,
		Visit: consider,
		Enough: func(horizon time.Time) bool {
			return last != nil && !horizon.After(last.Journal.Last().At.Time())
		},
	}
	if !walk.Run(r, ledger) {
		err = history.Scan(r, ledger, consider)
	}
	return last, err
}

func endsAfter(s, other *verify.Session) bool {
	if other == nil {
		return true
	}
	a, b := s.Journal.Last().At, other.Journal.Last().At
	return a > b || a == b && s.ID > other.ID
}
