package verify

import (
	"strconv"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/objects"
)

// A moved commit names a session whose checkpoint it is not, as after a rebase.
type moved struct {
	commit  git.Commit
	session *Session
}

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
	var rebased []moved
	counted := map[objects.SessionID]bool{}
	for _, commit := range commits {
		named := commit.Message.Sessions()
		if len(named) == 0 && commit.Message.HasPersona() {
			g.report.fail("", mismatch(commit, "has a persona trailer and names no session").
				Then("make agents' commits through git pncc run"))
		}
		for _, id := range named {
			s := sessions[id]
			if refusal := vouches(commit, id, s, level); refusal != nil {
				g.report.fail(id, refusal)
				continue
			}
			if level == policy.Exact && s.Receipt.Repository.Head != commit.ID {
				rebased = append(rebased, moved{commit, s})
			}
			if !counted[id] {
				counted[id] = true
				g.satisfy("", s)
			}
		}
	}
	return g.requireSamePatch(rebased)
}

func mismatch(commit git.Commit, how string) *objects.Refusal {
	return objects.Refuse(objects.AttributionMismatch, "commit %s %s", commit.ID.Short(), how)
}

// vouches says why a session that a commit names does not answer for it.
func vouches(commit git.Commit, id objects.SessionID, s *Session, level policy.Level) *objects.Refusal {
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

// requireSamePatch wants each moved commit to end the same change as the
// session's, over as many commits.
func (g *gate) requireSamePatch(rebased []moved) error {
	if len(rebased) == 0 {
		return nil
	}
	repo := g.Store.Repo
	var spans []git.Span
	span := map[objects.ID]objects.SessionID{}
	for _, m := range rebased {
		patch := m.session.Receipt.Patch
		if patch == nil || span[m.commit.ID] != "" || len(m.commit.Parents) == 0 {
			continue
		}
		// The usual span is one commit, whose base is known without asking Git.
		base, present := m.commit.Parents[0], true
		if patch.Commits > 1 || repo.Shallow {
			var found objects.Object
			found, present = repo.Lookup(string(m.commit.ID) + "~" + strconv.Itoa(patch.Commits))
			base = found.ID
		}
		if present {
			spans, span[m.commit.ID] = append(spans, git.Span{Base: base, Tip: m.commit.ID}), m.session.ID
		} else if repo.Shallow {
			return ShallowHistory("commit " + m.commit.ID.Short() + " cannot be compared with what came before it")
		}
	}
	patches, err := repo.PatchIDs(spans)
	if err != nil {
		return err
	}
	for _, m := range rebased {
		if span[m.commit.ID] != m.session.ID || patches[m.commit.ID] != m.session.Receipt.Patch.ID {
			g.report.fail(m.session.ID, mismatch(m.commit, "names session "+string(m.session.ID)+", but is neither its commit nor the same patch").
				Then(`keep the session's commits as they were, and put other changes in commits of their own; or set attribution = "named"`))
		}
	}
	return nil
}
