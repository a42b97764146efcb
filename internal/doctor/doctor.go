// Package doctor finds and explains what is wrong with a set-up. It changes
// nothing, and asks no remote.
package doctor

import (
	"fmt"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/trust"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/replay"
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

	check    string
	findings []Finding
}

// Examine runs every check that applies where the process stands. Each gives
// at least one finding.
func Examine(read func(*git.Repo) Settings) []Finding {
	e := &exam{check: "git"}
	var err error
	if e.repo, err = git.Anywhere(); err != nil {
		e.refused(Problem, err)
		return e.findings
	}
	defer e.repo.Close()
	e.store, e.settings = refs.NewStore(e.repo), read(e.repo)
	for _, check := range []struct {
		name     string
		anywhere bool
		run      func() error
	}{
		{"git", true, e.gitVersion}, {"program", true, e.program}, {"manual", true, e.manual},
		{"settings", true, e.settingsValid}, {"identity", true, e.identity}, {"temp", true, e.tempDir},
		{"repository", true, e.repository}, {"writable", false, e.writable}, {"work tree", false, e.workTree},
		{"history", false, e.history}, {"policy", false, e.loadPolicy}, {"signing", true, e.signing},
		{"hooks", false, e.hook}, {"sessions", false, e.sessions}, {"locks", false, e.locks}, {"refs", false, e.refsReadable},
		{"refspecs", false, e.refspecs}, {"sharing", false, e.sharing},
	} {
		if e.check = check.name; check.anywhere || e.repo.GitDir != "" {
			if err := check.run(); err != nil {
				e.refused(Problem, err)
			}
		}
	}
	return e.findings
}

func (e *exam) reader() verify.Reader { return (&replay.Engine{Store: e.store}).Reader(e.policy) }

// policyBroken reports whether HEAD has a policy that cannot be read.
func (e *exam) policyBroken() bool { return e.policy == nil && e.repo.GitDir != "" }

// say adds a finding, to which the caller may add.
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
	if f := e.say(level, "%s", r.Cause).with(r.Detail); r.Next != "git pncc doctor" {
		f.Next = r.Next
	}
}

// otherwise adds a good finding, if the check has had nothing to say.
func (e *exam) otherwise(format string, args ...any) error {
	if n := len(e.findings); n == 0 || e.findings[n-1].Check != e.check {
		e.say(OK, format, args...)
	}
	return nil
}
