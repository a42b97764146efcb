// Package doctor finds and explains what is wrong with a set-up. It changes
// nothing, and asks no remote.
package doctor

import (
	"fmt"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy/trust"
	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// A Level says how much a finding matters.
type Level string

// A Problem makes commands fail or can lose receipts. A Warning may come to that,
// and a Note is only worth knowing.
const (
	OK      Level = "ok"
	Note    Level = "note"
	Warning Level = "warning"
	Problem Level = "problem"
)

// A Finding is one thing that a check has to say.
type Finding struct {
	Check   string   `json:"check"`
	Level   Level    `json:"level"`
	Message string   `json:"message"`
	Details []string `json:"details"`
	Next    string   `json:"next,omitzero"`
}

// Settings is what the command line makes of the user's settings.
type Settings struct {
	Human  objects.Identity
	Signer *trust.Signer
	// Faults lists the settings that are invalid, and Unknown those that are not ours.
	Faults, Unknown []error
}

// An exam is one look at a set-up.
type exam struct {
	repo     *git.Repo
	store    *refs.Store
	settings Settings
	// policy is HEAD's, and nil if that is invalid.
	policy *verify.Policy
	// head is set if it has a policy.
	head git.Commit

	// check is the name of the check under way.
	check    string
	findings []Finding
}

// Examine runs every check that applies where the process stands. Most give
// a finding even if all is well.
func Examine(read func(*git.Repo) Settings) []Finding {
	e := &exam{check: "git"}
	var err error
	if e.repo, err = git.Anywhere(); err != nil {
		e.refused(Problem, err)
		return e.findings
	}
	defer e.repo.Close()
	e.store = refs.NewStore(e.repo)
	e.settings = read(e.repo)
	for _, check := range e.checks() {
		if check.needsRepository && e.repo.GitDir == "" {
			continue
		}
		e.check = check.name
		if err := check.run(); err != nil {
			e.refused(Problem, err)
		}
	}
	return e.findings
}

// A check is one thing that the doctor looks at.
type check struct {
	name            string
	run             func() error
	needsRepository bool
}

// checks lists the checks in order. Those after "policy" use the policy that it reads.
func (e *exam) checks() []check {
	return []check{
		{name: "git", run: e.gitVersion},
		{name: "program", run: e.program},
		{name: "manual", run: e.manual},
		{name: "settings", run: e.settingsValid},
		{name: "identity", run: e.identity},
		{name: "temp", run: e.tempDir},
		{name: "repository", run: e.repository},
		{name: "writable", run: e.writable, needsRepository: true},
		{name: "cache", run: e.cache, needsRepository: true},
		{name: "work tree", run: e.workTree, needsRepository: true},
		{name: "history", run: e.history, needsRepository: true},
		{name: "policy", run: e.loadPolicy, needsRepository: true},
		{name: "paths", run: e.paths, needsRepository: true},
		{name: "members", run: e.members, needsRepository: true},
		{name: "commands", run: e.commands, needsRepository: true},
		{name: "gate", run: e.openBranches, needsRepository: true},
		{name: "signing", run: e.signing},
		{name: "hooks", run: e.hook, needsRepository: true},
		{name: "agents", run: e.agents, needsRepository: true},
		{name: "captures", run: e.captures, needsRepository: true},
		{name: "sessions", run: e.sessions, needsRepository: true},
		{name: "locks", run: e.locks, needsRepository: true},
		{name: "refs", run: e.refsReadable, needsRepository: true},
		{name: "ledger", run: e.ledgerSize, needsRepository: true},
		{name: "refspecs", run: e.refspecs, needsRepository: true},
		{name: "sharing", run: e.sharing, needsRepository: true},
	}
}

func (e *exam) reader() verify.Reader { return session.Reader(e.store, e.policy) }

// say adds a finding. The caller may give it details and a next step.
func (e *exam) say(level Level, format string, args ...any) *Finding {
	e.findings = append(e.findings, Finding{Check: e.check, Level: level, Message: fmt.Sprintf(format, args...)})
	return &e.findings[len(e.findings)-1]
}

func (f *Finding) with(lines string) *Finding {
	for line := range strings.Lines(lines) {
		f.Details = append(f.Details, strings.TrimRight(line, "\r\n"))
	}
	return f
}

func (f *Finding) then(format string, args ...any) { f.Next = fmt.Sprintf(format, args...) }

func (e *exam) refused(level Level, err error) {
	r := objects.AsRefusal(err)
	f := e.say(level, "%s", r.Cause).with(r.Detail)
	if r.Next != "git pncc doctor" {
		f.Next = r.Next
	}
}

// otherwise adds a finding that all is well, unless the check has found something.
// It returns nil, so that a check can end with it.
func (e *exam) otherwise(format string, args ...any) error {
	if n := len(e.findings); n == 0 || e.findings[n-1].Check != e.check {
		e.say(OK, format, args...)
	}
	return nil
}
