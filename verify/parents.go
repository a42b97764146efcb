package verify

import (
	"slices"

	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// findCheckedParents notes, for each pass that a merge lacks, a parent that has it,
// the merged branch first. CI often checks out a trial merge that nobody could have
// checked. It never names the change's base, whose pass says nothing about the change.
func (r Reader) findCheckedParents(tips refs.Tips, standings []*Standing, change Change) {
	if len(change.Tip.Parents) < 2 || len(standings) == 0 {
		return
	}
	for _, parent := range slices.Backward(change.Tip.Parents) {
		if slices.Contains(change.Known, parent) {
			continue
		}
		passed := r.passesOf(tips, parent, standings)
		for _, s := range standings {
			if s.checkedParent == "" && passed[s.name()] {
				s.checkedParent = parent
				s.Problem.Cause += ", a merge; its parent " + string(parent) + " has one"
			}
		}
	}
}

// A demandName is what a demand has in common with the same one for another commit.
type demandName struct {
	check    string
	platform objects.Platform
}

func (d Demand) name() demandName { return demandName{d.Check.Name, d.Platform} }

// passesOf says which of the demands another commit meets. It only serves a hint,
// so what cannot be read counts as no pass.
func (r Reader) passesOf(tips refs.Tips, id objects.ID, wanted []*Standing) map[demandName]bool {
	passed := map[demandName]bool{}
	note := func(a Answer) {
		semantics := a.Session.Request.Semantics
		passed[demandName{semantics.Name, semantics.Platform}] = true
	}
	commit, absent := r.Store.Repo.Resolve(string(id))
	if absent != nil { // A shallow clone knows a parent's id, but not its content.
		r.Scan(tips, func(batch []*Evidence, _ float64) {
			for _, e := range batch {
				if a := AnswerOf(e); a.State == StatePassed && a.Session.Request.StartHead == id {
					note(a)
				}
			}
		})
		return passed
	}
	var keys []objects.Key
	for _, s := range wanted {
		checks, _ := r.Policy.Plan(r.Store.Repo, commit).Checks(s.Check.Name)
		if len(checks) == 1 && checks[0].Err == nil {
			keys = append(keys, checks[0].KeyOn(s.Platform))
		}
	}
	answers, _ := r.Answers(tips, keys)
	for _, a := range answers {
		if a.State == StatePassed {
			note(a)
		}
	}
	return passed
}
