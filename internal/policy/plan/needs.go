package plan

import (
	"cmp"
	"slices"

	"example.com/git-pncc/objects"
)

// complete gives a check its needs, and then its key, which may cover theirs. The
// policy has no cycle, and "^" passes over those among members, so this ends.
func (p *Plan) complete(c *Check) {
	if c.isComplete {
		return
	}
	c.isComplete = true
	if c.Err != nil {
		return
	}
	c.Needs = p.needsOf(c)
	if p.needs += len(c.Needs); p.needs > maxNeeds {
		c.Needs = nil
		c.Err = p.invalid(c.Definition, objects.Refuse(objects.MembersInvalid,
			"the members' checks need each other more than %d times", maxNeeds).Then("give them fewer needs"))
		return
	}
	var supplied []objects.Digest
	for _, need := range c.Needs {
		p.complete(need)
		if !need.suppliesOutputs() {
			continue
		}
		c.getsOutputs = true
		c.Err = cmp.Or(c.Err, need.Err)
		if len(need.Outputs) > 0 {
			supplied = append(supplied, need.fingerprint)
		} else {
			supplied = append(supplied, need.semantics.Needs)
		}
	}
	if c.Err == nil {
		c.semantics.Needs = objects.SumSet(objects.LabelNeeds, supplied)
		c.fingerprint, c.Err = c.semantics.Fingerprint(objects.Check)
	}
}

// suppliesOutputs reports whether those that need the check start with outputs: its
// own, or those that it gets itself.
func (c *Check) suppliesOutputs() bool { return len(c.Outputs) > 0 || c.getsOutputs }

func (p *Plan) needsOf(c *Check) (needs []*Check) {
	if p.needs > maxNeeds {
		return nil
	}
	for _, name := range c.Definition.Needs {
		needed, _ := p.rules.Check(name)
		if c.Each != "" && needed.Each == c.Each && needed.Name == name {
			needs = append(needs, p.family(needed).of(c.member)...)
		} else {
			needs = append(needs, p.named(name)...)
		}
	}
	for _, name := range c.NeedsOfDeps {
		needed, _ := p.rules.Check(name)
		members := c.content.workspace.Members
		for _, dep := range members[c.member].Deps {
			if members[dep].Group != members[c.member].Group {
				needs = append(needs, p.family(needed).of(dep)...)
			}
		}
	}
	return needs
}

// of returns one member's check, which is none if paths leaves the member out. If
// the members are invalid, it returns the check that says so.
func (f *family) of(member int) []*Check {
	switch {
	case f.byMember == nil:
		return f.checks
	case f.byMember[member] == nil:
		return nil
	}
	return f.byMember[member : member+1]
}

// WithNeeds lists the checks and all that they need, each once and after its needs.
// It passes over the needs for which isMet holds, if that is not nil.
func WithNeeds(checks []*Check, isMet func(*Check) bool) (ordered []*Check) {
	listed := map[*Check]bool{}
	var add func(*Check)
	add = func(c *Check) {
		if listed[c] {
			return
		}
		listed[c] = true
		for _, need := range c.Needs {
			if isMet == nil || !isMet(need) {
				add(need)
			}
		}
		ordered = append(ordered, c)
	}
	for _, c := range checks {
		add(c)
	}
	return ordered
}

// Suppliers returns the checks whose outputs it starts with, each after its own.
func (c *Check) Suppliers() []*Check {
	needs := WithNeeds([]*Check{c}, func(need *Check) bool { return !need.suppliesOutputs() })
	return slices.DeleteFunc(needs, func(need *Check) bool { return need == c || len(need.Outputs) == 0 })
}

// Keys returns the keys that runs of the checks would have on this machine.
func Keys(checks []*Check) (keys []objects.Key) {
	for _, c := range checks {
		if c.Err == nil {
			keys = append(keys, c.Key())
		}
	}
	return keys
}
