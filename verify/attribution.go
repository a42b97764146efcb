package verify

import (
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/objects"
)

// requireAttribution wants a proven receipt for each session that the commits name.
func (g *gate) requireAttribution(ids []objects.ID, level policy.Level) error {
	commits, err := g.Store.Repo.Commits(ids)
	if err != nil {
		return err
	}
	var prefixes []string
	for _, commit := range commits {
		for _, id := range commit.Message.Sessions() {
			prefixes = append(prefixes, id.Prefix())
		}
	}
	sessions, err := g.sessions(g.tips, prefixes)
	if err != nil {
		return err
	}
	var rebased []Moved
	for _, commit := range commits {
		named := commit.Message.Sessions()
		if len(named) == 0 && commit.Message.HasPersona() {
			g.report.fail("", mismatch(commit, "has a persona trailer and names no session").
				Then("make agents' commits through git pncc run"))
		}
		for _, id := range named {
			s := sessions[id]
			if refusal := checkNamedSession(commit, id, s, level); refusal != nil {
				g.report.fail(id, refusal)
				continue
			}
			if level == policy.Exact && s.Receipt.Repository.Head != commit.ID {
				rebased = append(rebased, Moved{commit, s.Receipt})
			}
			g.record.addReceipt(s)
		}
	}
	return g.requireSamePatch(rebased)
}

func mismatch(commit git.Commit, how string) *objects.Refusal {
	return objects.Refuse(objects.AttributionMismatch, "commit %s %s", commit.ID.Short(), how)
}

// checkNamedSession returns nil if a session that a commit names answers for
// that commit, and otherwise the reason why it does not.
func checkNamedSession(commit git.Commit, id objects.SessionID, s *Session, level policy.Level) *objects.Refusal {
	names := "names session " + string(id)
	switch {
	case s != nil && s.Revocation != nil:
		return mismatch(commit, names+", which is revoked").Then("git pncc inspect %s", id)
	case s != nil && (s.Err != nil || s.Untrusted != nil):
		return s.Refusal()
	case s == nil || s.Receipt == nil:
		return mismatch(commit, names+", which has no receipt here").Then("git pncc push where it ran, and git pncc fetch here")
	case !s.Journal.Has(objects.CheckpointCommitted):
		return mismatch(commit, names+", which made no commit").Then("git pncc inspect %s", id)
	case level == policy.Exact:
		if trailer := commit.Message.Differs(s.Receipt.Attribution); trailer != "" {
			return mismatch(commit, names+", and its "+trailer+" differs from the receipt's").Then("git pncc inspect %s", id)
		}
	}
	return nil
}

// requireSamePatch wants each moved commit to be the same change as its session's.
func (g *gate) requireSamePatch(rebased []Moved) error {
	same, err := SamePatch(g.Store.Repo, rebased)
	if err != nil {
		return err
	}
	for _, m := range rebased {
		if id := m.Receipt.Session; same[m.Commit.ID] != id {
			g.report.fail(id, mismatch(m.Commit, "names session "+string(id)+", but is neither its commit nor the same patch").
				Then(`keep the session's commits as they were, and put other changes in commits of their own; or set attribution = "named"`))
		}
	}
	return nil
}
