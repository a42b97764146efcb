package verify

import (
	"maps"
	"slices"

	"example.com/git-pncc/internal/policy/plan"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// resolveCheck finds the session of the check with this name: the one for HEAD's
// content, or else its latest. The target has no session if there is none.
func (r Reader) resolveCheck(name string) (Target, error) {
	key, isDefined := r.keyAtHead(name)
	if key != "" {
		if target, err := r.resolveKey(key); err != nil || target.Named != nil {
			return target, err
		}
	}
	tips, err := r.Store.Tips()
	if err != nil {
		return Target{}, err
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

// keyAtHead returns the key of a check for HEAD's content, or "" if it has none. Of
// several members it picks one that has failed.
func (r Reader) keyAtHead(name string) (key objects.Key, isDefined bool) {
	if r.Policy == nil {
		return "", false
	}
	_, isDefined = r.Policy.Rules.Check(name)
	head, unborn := r.Store.Repo.Head()
	if !isDefined || unborn != nil {
		return "", isDefined
	}
	checks, _ := r.Policy.Plan(r.Store.Repo, head).Checks(name)
	keys := plan.Keys(checks)
	if len(keys) == 1 {
		return keys[0], true
	}
	tips, _ := r.Store.Tips() // The caller meets an error again.
	answers, _ := r.Answers(tips, keys)
	if i := slices.IndexFunc(keys, func(key objects.Key) bool { return answers[key].State == StateFailed }); i >= 0 {
		return keys[i], true
	}
	return "", true
}
