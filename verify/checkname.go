package verify

import (
	"maps"
	"slices"

	"example.com/git-pncc/internal/policy/plan"
	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// resolveCheck finds the session of the check with this name: the one for HEAD's
// content, or else its latest. The target has no session if there is none.
func (r Reader) resolveCheck(name string) (Target, error) {
	tips, err := r.Store.Tips()
	if err != nil {
		return Target{}, err
	}
	checks, isDefined := r.checksAtHead(name)
	switch keys := plan.Keys(checks); {
	case len(keys) > 1:
		return r.failedMember(tips, keys)
	case len(keys) == 1:
		if target, err := r.resolveKey(keys[0]); err != nil || target.Named != nil {
			return target, err
		}
	}
	if !isDefined {
		// It may be a check of a policy that is not committed yet. A mere typing
		// mistake is not worth reading the whole ledger for.
		tips = refs.Tips{Open: tips.Open, Drafts: tips.Drafts}
	}
	latest := r.latestCheck(tips, name)
	if latest == nil {
		return Target{}, nil
	}
	found, err := r.resolveSessions(string(latest.ID))
	if len(found) == 0 {
		return Target{}, err
	}
	return found[0], nil
}

// IsCheck reports whether s is a session of the check with this full name.
func (s *Session) IsCheck(name string) bool {
	return s.Kind() == objects.Check && s.Request != nil && s.Request.Semantics.Name == name
}

// LaterDraft returns the latest draft of the same check as s, if that is later
// than s and for other content. It is nil if there is none, or none can be read.
func (r Reader) LaterDraft(s *Session) *Session {
	tips, err := r.Store.Tips()
	if err != nil || s.Kind() != objects.Check {
		return nil
	}
	latest := r.latestCheck(refs.Tips{Drafts: tips.Drafts}, s.Request.Semantics.Name)
	if latest == nil || earlier(s, latest) >= 0 || latest.ID.Prefix() == s.ID.Prefix() {
		return nil
	}
	return latest
}

// LastFailure returns the latest session of the check with this name, or of one of its
// members, if that is a draft that failed. It is nil otherwise, or if none can be read.
func (r Reader) LastFailure(name string) *Session {
	tips, err := r.Store.Tips()
	if err != nil {
		return nil
	}
	latest := r.latestChecks(refs.Tips{Drafts: tips.Drafts}, name)
	for _, s := range slices.Backward(slices.SortedFunc(maps.Values(latest), earlier)) {
		if s.Receipt == nil || s.Receipt.Status != objects.Failed {
			continue
		}
		atHead, err := r.resolveCheck(s.Request.Semantics.Name)
		if err == nil && (atHead.Named == nil || earlier(atHead.Named, s) <= 0) {
			return s
		}
	}
	return nil
}

// latestCheck returns the last session of the check with this name, or nil.
func (r Reader) latestCheck(tips refs.Tips, name string) *Session {
	return r.latestChecks(tips, name)[name]
}

// latestChecks has the last session of each check that the name stands for, by its full name.
func (r Reader) latestChecks(tips refs.Tips, name string) map[string]*Session {
	latest := map[string]*Session{}
	r.Scan(tips, func(batch []*Evidence, _ float64) { // What cannot be read is reported by verify.
		for _, e := range batch {
			for _, s := range e.Sessions {
				if s.Kind() != objects.Check || s.Request == nil {
					continue
				}
				check := s.Request.Semantics
				isNamed := check.Name == name || plan.Defined(check.Name, text.Unname(check.Member)) == name
				if known := latest[check.Name]; isNamed && (known == nil || earlier(known, s) < 0) {
					latest[check.Name] = s
				}
			}
		}
	})
	return latest
}

// checksAtHead returns the checks that a name stands for in HEAD.
func (r Reader) checksAtHead(name string) (checks []*plan.Check, isDefined bool) {
	if r.Policy == nil {
		return nil, false
	}
	_, isDefined = r.Policy.Rules.Check(name)
	if head, unborn := r.Store.Repo.Head(); isDefined && unborn == nil {
		checks, _ = r.Policy.Plan(r.Store.Repo, head).Checks(name)
	}
	return checks, isDefined
}

// failedMember finds the first of some members' keys that has failed. The target has no session if none has.
func (r Reader) failedMember(tips refs.Tips, keys []objects.Key) (Target, error) {
	answers, _ := r.Answers(tips, keys) // What cannot be read is reported by verify.
	if i := slices.IndexFunc(keys, func(key objects.Key) bool { return answers[key].State == StateFailed }); i >= 0 {
		return r.resolveKey(keys[i])
	}
	return Target{}, nil
}

// A MemberResult is where the check of one member of a workspace stands.
type MemberResult struct {
	// Name is the check's full name.
	Name string
	// Judgement has no session if the check has no result.
	Judgement
	// AtHead is set if the result is for HEAD's content.
	AtHead bool
}

// Members returns a result for each member of the check with this name, in the order of their
// names: the one for HEAD's content, or else the latest draft. A plain check has no members.
func (r Reader) Members(name string) ([]MemberResult, error) {
	tips, err := r.Store.Tips()
	if err != nil {
		return nil, err
	}
	results := map[string]MemberResult{}
	for member, draft := range r.latestChecks(refs.Tips{Drafts: tips.Drafts}, name) {
		results[member] = MemberResult{Name: member, Judgement: Judgement{Verdict: draft.Verdict(), Session: draft}}
	}
	checks, _ := r.checksAtHead(name)
	answers, err := r.Answers(tips, plan.Keys(checks))
	for _, check := range checks {
		if check.Err != nil {
			continue
		}
		if answer := answers[check.Key()]; answer.State != StateMissing && answer.Session != nil {
			results[check.Name] = MemberResult{Name: check.Name, Judgement: answer.Judgement, AtHead: true}
		} else if _, hasDraft := results[check.Name]; !hasDraft {
			results[check.Name] = MemberResult{Name: check.Name}
		}
	}
	delete(results, name)
	return lists.Map(slices.Sorted(maps.Keys(results)), func(name string) MemberResult { return results[name] }), err
}
