package policy

import (
	"slices"
	"strings"

	"example.com/git-pncc/objects"
)

// WithNeeds returns the named checks and all that they need, each once. A check
// comes after its needs. Apart from that, the order is that of the names.
func (p *Policy) WithNeeds(names []string) ([]Check, error) {
	order := newOrder(p.Checks)
	for _, name := range names {
		if order.byName[name] == nil {
			return nil, p.Undefined(name)
		}
		order.add(name) // Parse has refused any cycle.
	}
	return order.sorted, nil
}

// Undefined is the refusal of a name that no check of the policy has.
func (p *Policy) Undefined(name string) *objects.Refusal {
	var names []string
	for _, check := range p.Checks {
		names = append(names, check.Name)
	}
	refusal := objects.Refuse(objects.PolicyInvalid, "the policy defines no check %q", name)
	if len(names) > 0 {
		refusal.Cause += "; it has " + strings.Join(names, ", ")
	}
	return refusal.Then("check the spelling, or define [check.%s] in %s and commit it", name, File)
}

// An order sorts checks so that each comes after its needs.
type order struct {
	byName map[string]*Check
	// started has the checks that add was called for, and done those it has sorted.
	started, done map[string]bool
	// trail is the chain of needs that add is following.
	trail  []string
	sorted []Check
}

func newOrder(checks []Check) *order {
	o := &order{byName: make(map[string]*Check, len(checks)), started: map[string]bool{}, done: map[string]bool{}}
	for i := range checks {
		o.byName[checks[i].Name] = &checks[i]
	}
	return o
}

// add sorts a check and its needs. If the needs form a cycle, it returns the
// names along the cycle, with the first one repeated at the end.
func (o *order) add(name string) (cycle []string) {
	if o.done[name] {
		return nil
	}
	if o.started[name] {
		return append(o.trail[slices.Index(o.trail, name):], name)
	}
	o.started[name] = true
	o.trail = append(o.trail, name)
	for _, need := range o.byName[name].Needs {
		if cycle := o.add(need); cycle != nil {
			return cycle
		}
	}
	o.trail = o.trail[:len(o.trail)-1]
	o.done[name] = true
	o.sorted = append(o.sorted, *o.byName[name])
	return nil
}

// checkNeeds refuses checks that need each other, since none of them could start.
func (r *reader) checkNeeds(checks []Check) error {
	order := newOrder(checks)
	for _, check := range checks {
		if len(check.Needs) == 0 {
			continue
		}
		if cycle := order.add(check.Name); cycle != nil {
			return r.refuseCycle(cycle)
		}
	}
	return nil
}

// refuseCycle points at the need that closes the cycle.
func (r *reader) refuseCycle(cycle []string) error {
	const maxNames = 8
	var shown []string
	for _, name := range cycle[:min(len(cycle), maxNames)] {
		shown = append(shown, quote(name))
	}
	if len(cycle) > maxNames {
		shown = append(shown, "...")
	}
	needs := r.root.lookUp("check", cycle[len(cycle)-2], "needs").children
	closing := slices.IndexFunc(needs, func(item *node) bool { return item.text == cycle[0] })
	return needs[closing].at.refuse("the needs form a cycle: %s", strings.Join(shown, " needs ")).
		Then("take one of these out of needs")
}
