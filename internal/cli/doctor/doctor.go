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

// A Finding is one thing that there is to say on a topic, which Check names.
type Finding struct {
	Check   string   `json:"check"`
	Level   Level    `json:"level"`
	Message string   `json:"message"`
	Details []string `json:"details"`
	Next    string   `json:"next,omitzero"`
	// Verbose is set for what only someone who asks for all should see. It is never a Problem.
	Verbose bool `json:"-"`
}

// Settings is what the command line makes of the user's settings.
type Settings struct {
	Human  objects.Identity
	Signer *trust.Signer
	// Faults lists the settings that are invalid, and Unknown those that are not ours.
	Faults, Unknown []error
}

// An examination is one look at a set-up.
type examination struct {
	repo     *git.Repo
	store    *refs.Store
	settings Settings
	// policy is HEAD's, and nil if that is invalid.
	policy *verify.Policy
	// head is set if it has a policy.
	head git.Commit

	// topic is the one being looked at.
	topic    topic
	findings []Finding
}

// Examine looks at every topic that applies where the process stands. Most give
// a finding even if all is well.
func Examine(read func(*git.Repo) Settings) []Finding {
	e := &examination{topic: topic{name: "git"}}
	var err error
	if e.repo, err = git.Anywhere(); err != nil {
		e.refused(Problem, err)
		return e.findings
	}
	defer e.repo.Close()
	e.store = refs.NewStore(e.repo)
	e.settings = read(e.repo)
	topics := e.machineTopics()
	if e.repo.GitDir != "" {
		topics = append(topics, e.repositoryTopics()...)
	} else {
		topics = append(topics, topic{name: "signing", look: e.signing})
	}
	for _, e.topic = range topics {
		if err := e.topic.look(); err != nil {
			e.refused(Problem, err)
		}
	}
	return e.findings
}

// A topic is one thing that the doctor looks at.
type topic struct {
	name string
	look func() error
	// isInternal is set if a user need not know of it while all is well.
	isInternal bool
}

func (e *examination) machineTopics() []topic {
	return []topic{
		{name: "git", look: e.gitVersion},
		{name: "program", look: e.program},
		{name: "manual", look: e.manual},
		{name: "settings", look: e.settingsValid},
		{name: "identity", look: e.identity},
		{name: "temp", look: e.tempDir},
		{name: "repository", look: e.repository},
	}
}

// repositoryTopics are in order: those after "policy" use the policy that it reads.
func (e *examination) repositoryTopics() []topic {
	return []topic{
		{name: "writable", look: e.writable},
		{name: "cache", look: e.cache},
		{name: "work tree", look: e.workTree, isInternal: true},
		{name: "history", look: e.history},
		{name: "policy", look: e.loadPolicy},
		{name: "paths", look: e.paths},
		{name: "members", look: e.members},
		{name: "commands", look: e.commands},
		{name: "gate", look: e.openBranches},
		{name: "signing", look: e.signing},
		{name: "hooks", look: e.hook},
		{name: "agents", look: e.agents},
		{name: "captures", look: e.captures},
		{name: "sessions", look: e.sessions, isInternal: true},
		{name: "locks", look: e.locks, isInternal: true},
		{name: "refs", look: e.refsReadable, isInternal: true},
		{name: "ledger", look: e.ledgerSize},
		{name: "refspecs", look: e.refspecs, isInternal: true},
		{name: "sharing", look: e.sharing},
	}
}

func (e *examination) reader() verify.Reader { return session.Reader(e.store, e.policy) }

// say adds a finding. The caller may give it details and a next step.
func (e *examination) say(level Level, format string, args ...any) *Finding {
	finding := Finding{Check: e.topic.name, Level: level, Message: fmt.Sprintf(format, args...)}
	e.findings = append(e.findings, finding)
	return &e.findings[len(e.findings)-1]
}

func (f *Finding) with(lines string) *Finding {
	for line := range strings.Lines(lines) {
		f.Details = append(f.Details, strings.TrimRight(line, "\r\n"))
	}
	return f
}

func (f *Finding) then(format string, args ...any) { f.Next = fmt.Sprintf(format, args...) }

func (e *examination) refused(level Level, err error) {
	r := objects.AsRefusal(err)
	f := e.say(level, "%s", r.Cause).with(r.Detail)
	if r.Next != "git pncc doctor" {
		f.Next = r.Next
	}
}

// otherwise adds a finding that all is well, unless the topic has another.
// It returns nil, so that a look can end with it.
func (e *examination) otherwise(format string, args ...any) error {
	if n := len(e.findings); n == 0 || e.findings[n-1].Check != e.topic.name {
		e.say(OK, format, args...).Verbose = e.topic.isInternal
	}
	return nil
}
