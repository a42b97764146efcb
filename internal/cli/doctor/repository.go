package doctor

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/session/history"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

func (e *examination) repository() error {
	if e.repo.GitDir == "" {
		// Opening it again gives Git's own reason, such as an owner that it does not trust.
		repo, err := git.Open()
		if err == nil {
			repo.Close()
		}
		return err
	}
	return e.otherwise("%s (%s)", cmp.Or(e.repo.Top, e.repo.GitDir), e.repo.Format)
}

func (e *examination) writable() error {
	if dirs := e.repo.Unwritable(); len(dirs) > 0 {
		e.say(Problem, "the repository cannot be written, so only log, inspect, diff and verify work").
			with(text.List(dirs)).
			then("make those directories writable")
	}
	return e.otherwise("receipts can be stored")
}

func (e *examination) workTree() error {
	if e.repo.Top == "" {
		return e.otherwise("none, so nothing can be run here")
	}
	status, err := e.repo.Status()
	if err != nil {
		return err
	}
	dirty := verify.CleanAt(status, status.Head)
	if dirty == nil {
		return e.otherwise("clean")
	}
	finding := e.say(Warning, "the work tree is not clean, so run refuses").with(dirty.Detail)
	open, _ := history.Open(e.reader()) // The look at the sessions reports any error.
	if slices.ContainsFunc(open, mayHaveLeftWork) {
		finding.then("first settle the open sessions below, whose work this may be")
	} else {
		// Edits are no fault: checks take them as they are, and run says why it refuses.
		finding.Next, finding.Verbose = dirty.Next, true
	}
	return nil
}

// mayHaveLeftWork reports whether an open session may have changed the user's work tree.
func mayHaveLeftWork(t verify.Target) bool {
	return t.Named.Kind().Commits() && t.Named.Receipt == nil && !t.Named.Isolated()
}

func (e *examination) history() error {
	if _, unborn := e.repo.Head(); unborn != nil && e.repo.Top != "" {
		e.refused(Problem, unborn)
	} else if e.repo.Shallow {
		e.say(Warning, "this is a shallow clone, so a gate over a range that it cuts is SHALLOW_HISTORY").
			then("git fetch --unshallow")
	}
	return e.otherwise("complete")
}

func (e *examination) sessions() error {
	open, err := history.Open(e.reader())
	for _, t := range open {
		s := t.Named
		level := Warning
		name := s.Label()
		if s.Request != nil && s.Request.ID != "" {
			name += " of " + text.Shell(s.Request.ID)
		}
		verdict := t.VerdictOf(s)
		switch {
		case verdict == verify.Invalid:
			level = Problem
		case !history.NeedsPerson(t):
			level = Note
		}
		finding := e.say(level, "%s is %s", name, verdict)
		finding.Next = history.Next(t)
		// A check that is running or was cut off needs nobody: the next one takes its place.
		finding.Verbose = level == Note && s.Kind().Repeatable()
	}
	if err != nil {
		return err
	}
	return e.otherwise("none is open")
}

func (e *examination) locks() error {
	// Git holds a lock for an instant, or while a commit's hooks or editor run.
	for _, path := range e.repo.OldLocks(time.Minute) {
		if strings.Contains(path, "/refs/pncc/") {
			e.say(Note, "%q was left by a crash; the next update of that ref clears it", path)
		} else {
			e.say(Problem, "%q is over a minute old, and stops Git from writing", path).
				then("if no Git is running here: rm %s", text.Shell(path))
		}
	}
	return e.otherwise("none is stale")
}

// refsReadable reads each shard's tip. It leaves the proof of what they hold to verify.
func (e *examination) refsReadable() error {
	listed, err := e.repo.Refs("refs/pncc/")
	if err != nil {
		return err
	}
	var broken []string
	for _, name := range slices.Sorted(maps.Keys(listed)) {
		shard, inLedger := strings.CutPrefix(name, refs.LedgerPrefix)
		if inLedger && !objects.Shard(shard).Valid() {
			e.say(Warning, "%s is not a name that the ledger uses, and is ignored", name).
				then("git update-ref -d %s", text.Shell(name))
		} else if listed[name] == "" || inLedger && !e.readable(listed[name]) {
			broken = append(broken, name)
		}
	}
	if len(broken) > 0 {
		e.say(Problem, "%s cannot be read", text.Count(len(broken), "ref")).
			with(text.List(broken)).then("git pncc sync --repair")
	}
	return e.otherwise("%s in the ledger; git pncc verify proves what they hold",
		text.Count(len(refs.ShardsOf(listed, refs.LedgerPrefix)), "ref"))
}

func (e *examination) readable(tip objects.ID) bool {
	object, _ := e.repo.Lookup(string(tip))
	commit, err := object.Commit()
	_, hasTree := e.repo.Lookup(string(commit.Tree))
	return err == nil && hasTree
}
