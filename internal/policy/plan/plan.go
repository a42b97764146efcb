// Package plan works out what a policy's checks are for one commit: the check of
// each member of a workspace, what each needs, which files it sees, and its key.
//
// It reads only the commit's trees and manifests, so the result is the same on
// every machine and in a bare repository. Checks share that work, and only what
// is asked for is worked out.
package plan

import (
	"errors"
	"path"
	"slices"
	"strings"
	"sync"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/policy/fileset"
	"example.com/git-pncc/internal/policy/members"
	"example.com/git-pncc/objects"
)

// The limits of one plan. docs/workspaces.md states them.
const (
	maxChecks = 100_000
	maxNeeds  = 2_000_000
)

// A Source reads a project's objects. A *git.Repo is one.
type Source interface {
	fileset.Reader
	members.Source
}

// A Plan is the checks of one policy for one commit. It is safe for concurrent use.
type Plan struct {
	source Source
	rules  *policy.Policy
	commit git.Commit

	mu            sync.Mutex
	families      map[string]*family
	workspaces    memo[policy.Each, *members.Workspace]
	contents      memo[contentID, *content]
	checks, needs int
}

// New returns the plan of a commit.
func New(source Source, rules *policy.Policy, commit git.Commit) *Plan {
	return &Plan{
		source: source, rules: rules, commit: commit, families: map[string]*family{},
		workspaces: memo[policy.Each, *members.Workspace]{}, contents: memo[contentID, *content]{},
	}
}

// Checks returns the checks that the names stand for, each once. The name of a
// check that has each stands for all its members. It fails only for a name that
// the policy does not define: any other fault is the Err of the check that has it.
func (p *Plan) Checks(names ...string) ([]*Check, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var checks []*Check
	listed := map[string]bool{}
	for _, name := range names {
		if _, isDefined := p.rules.Check(name); !isDefined {
			return nil, p.rules.Undefined(name)
		}
		for _, check := range p.named(name) {
			if !listed[check.Name] {
				listed[check.Name] = true
				p.complete(check)
				checks = append(checks, check)
			}
		}
	}
	return checks, nil
}

// All returns every check, in the policy's order.
func (p *Plan) All() []*Check {
	checks, _ := p.Checks(policy.NamesOf(p.rules.Checks)...) // The policy defines these.
	return checks
}

// Workspace returns the members that a value of each finds in the commit.
func (p *Plan) Workspace(each policy.Each) (*members.Workspace, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.workspace(each)
}

func (p *Plan) workspace(each policy.Each) (*members.Workspace, error) {
	return p.workspaces.get(each, func() (*members.Workspace, error) {
		return members.Read(p.source, p.commit.Tree, each)
	})
}

// A family is the checks that one [check.NAME] table gives.
type family struct {
	// checks has a single one if the table has no members, or if those are invalid.
	checks []*Check
	// byMember has nil for a member that paths leaves out. It is nil without members.
	byMember []*Check
	byName   map[string]*Check
}

// named returns the checks that a defined name stands for.
func (p *Plan) named(name string) []*Check {
	definition, _ := p.rules.Check(name)
	f := p.family(definition)
	if name == definition.Name || f.byMember == nil {
		return f.checks
	}
	if f.byName[name] == nil {
		folder := strings.TrimPrefix(name, definition.Name+":")
		missing := newCheck(&definition)
		missing.Name = name
		missing.Err = p.invalid(&definition, objects.Refuse(objects.MembersInvalid, "there is no member %q", folder).
			Then("give its folder from the top, as in %s", f.nearest(folder).Name))
		f.byName[name] = missing
	}
	return []*Check{f.byName[name]}
}

// nearest returns a member whose folder has the same last name, or else the first.
func (f *family) nearest(folder string) *Check {
	isAlike := func(c *Check) bool { return path.Base(c.Folder) == path.Base(folder) }
	return f.checks[max(0, slices.IndexFunc(f.checks, isAlike))]
}

func (p *Plan) family(definition policy.Check) *family {
	if p.families[definition.Name] == nil {
		f, err := p.expand(&definition)
		if err != nil {
			f = &family{checks: []*Check{newCheck(&definition)}}
			f.checks[0].Err = p.invalid(&definition, err)
		}
		p.families[definition.Name] = f
	}
	return p.families[definition.Name]
}

// expand makes the checks of one table.
func (p *Plan) expand(definition *policy.Check) (*family, error) {
	content, err := p.contentOf(definition, SeesAllMembers(*definition))
	if err != nil {
		return nil, err
	}
	// If no file decided the key, one pass would stand for ever.
	if content.isEmpty {
		return nil, p.hasNoFiles(definition, definition.Name).
			Then("correct its paths in %s, or commit what they name", policy.File)
	}
	shared := sharedSemantics(definition, content, p.commit)
	if content.partition == nil {
		check := newCheck(definition)
		check.content, check.semantics = content, shared
		return &family{checks: []*Check{check}}, nil
	}
	count := len(content.workspace.Members)
	if p.checks += count; p.checks > maxChecks {
		return nil, objects.Refuse(objects.MembersInvalid, "the members have more than %d checks together", maxChecks).
			Then("join some checks into one")
	}
	f := &family{byMember: make([]*Check, count), byName: make(map[string]*Check, count)}
	for i := range count {
		if content.partition.LeavesOut(i) {
			continue
		}
		check, err := p.memberCheck(definition, content, i, shared)
		if err != nil {
			return nil, err
		}
		f.checks = append(f.checks, check)
		f.byMember[i], f.byName[check.Name] = check, check
	}
	if len(f.checks) == 0 {
		return nil, objects.Refuse(objects.MembersInvalid, "its paths leave every member out").Then("correct them")
	}
	return f, nil
}

func (p *Plan) memberCheck(definition *policy.Check, content *content, i int, s objects.Semantics) (*Check, error) {
	member := content.workspace.Members[i]
	if member.Submodule != "" { // What it depends on is not known.
		whole, err := p.contentOf(definition, true)
		if err != nil {
			return nil, err
		}
		content, s.Files = whole, whole.sharedFiles()
	}
	c := newCheck(definition)
	c.Name = definition.Name + ":" + member.Folder
	if err := p.checkName(definition, c.Name); err != nil {
		return nil, err
	}
	c.Folder, c.content, c.member = member.Folder, content, i
	c.Keep = within(member.Folder, c.Keep)
	c.Outputs = within(member.Folder, c.Outputs)
	if _, isSet := c.Env["GOWORK"]; member.OutsideGoWork && !isSet {
		c.RunEnv = []string{"GOWORK=off"}
	}
	if content.partition.Own(i) == "" {
		c.Err = p.hasNoFiles(definition, c.Name).
			Then(`let its paths select the member's files, or add "!/FOLDER/" to them to leave the member out`)
		return c, nil
	}
	c.semantics = memberSemantics(s, c)
	return c, nil
}

// checkName refuses a member's name that could not be stored, or that would be
// taken for another check's, whose signers and waivers would then apply to it.
func (p *Plan) checkName(definition *policy.Check, name string) error {
	if unfit := objects.CheckField("a member's name", name); unfit != nil {
		return objects.Refuse(objects.MembersInvalid, "%s", objects.AsRefusal(unfit).Cause).Then("rename its folder")
	}
	if other, _ := p.rules.Check(name); other.Name != definition.Name {
		return objects.Refuse(objects.MembersInvalid, "the name %q clashes with the check %q", name, other.Name).
			Then("rename that check, or the member's folder")
	}
	return nil
}

// within turns paths from a member's folder into paths from the top.
func within(folder string, paths []policy.Path) (joined []policy.Path) {
	for _, p := range paths {
		joined = append(joined, policy.Path{Pattern: path.Join(folder, p.Pattern), Place: p.Place})
	}
	return joined
}

func (p *Plan) hasNoFiles(definition *policy.Check, name string) *objects.Refusal {
	place := policy.File
	if len(definition.Paths) > 0 {
		place = definition.Paths[0].Place
	}
	return objects.Refuse(objects.PolicyInvalid, "%s: the check %q has no files in %s",
		place, name, p.commit.Describe())
}

// invalid adds to a fault of the members which check and commit it is about.
func (p *Plan) invalid(definition *policy.Check, err error) error {
	if !errors.Is(err, objects.MembersInvalid) {
		return err
	}
	fault := objects.AsRefusal(err)
	return objects.Refuse(objects.MembersInvalid, "%s: for the check %q in %s: %s",
		definition.EachPlace, definition.Name, p.commit.Describe(), fault.Cause).Then("%s", fault.Next)
}

// A memo remembers results, and failures too.
type memo[K comparable, V any] map[K]func() (V, error)

func (m memo[K, V]) get(key K, compute func() (V, error)) (V, error) {
	if m[key] == nil {
		m[key] = sync.OnceValues(compute)
	}
	return m[key]()
}
