package verify

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/policy/plan"
	"example.com/git-pncc/objects"
)

// No check of format 1 is written any more, and none satisfies a new gate. This
// file proves the stored publications that relied on one.

// isFormat1PassFor reports whether s is a check of format 1, as one policy defined
// it for the commit's content. Content that cannot be read here is not held against it.
func isFormat1PassFor(repo *git.Repo, s *Session, of *Policy, check policy.Check, commit git.Commit) bool {
	if !of.Rules.Unversioned || s.Request.Semantics.Files != "" {
		return false
	}
	semantics, unread := format1Semantics(repo, check, commit)
	if unread != nil {
		return true // A partial clone may have the commit and lack its trees.
	}
	fingerprint, err := semantics.Fingerprint(objects.Check)
	return err == nil && fingerprint == s.Request.Fingerprint
}

func format1Semantics(repo *git.Repo, check policy.Check, commit git.Commit) (objects.Semantics, error) {
	s := plan.CommandSemantics(check)
	if len(check.IgnoredPaths) == 0 {
		s.Tree = commit.Tree
		return s, nil
	}
	var entries []string
	for _, pathspec := range policy.Patterns(check.IgnoredPaths) {
		matched, err := entriesAt(repo, commit, path.Clean(pathspec))
		if err != nil {
			return s, err
		}
		entries = append(entries, matched...)
	}
	slices.Sort(entries)
	s.Paths = objects.Sum(objects.LabelPaths, slices.Compact(entries)...)
	return s, nil
}

// entriesAt gives "MODE ID PATH" for what a pathspec names, or for each file that
// its wildcards match.
func entriesAt(repo *git.Repo, commit git.Commit, pathspec string) ([]string, error) {
	if strings.ContainsAny(pathspec, `*?[\`) {
		return repo.Match(commit.Tree, pathspec)
	}
	entry, err := repo.Entry(commit.Tree, pathspec)
	if entry.ID == "" {
		return nil, err
	}
	return []string{fmt.Sprintf("%06o %s %s", uint32(entry.Mode), entry.ID, pathspec)}, nil
}

// proveFormat1 checks a gate that covers only the [gate] of the trusted policy.
func (p gateProof) proveFormat1() error {
	checks, err := p.trusted.Checks(p.trusted.Rules.Require)
	if err != nil {
		return err
	}
	for i, check := range checks {
		if i >= len(p.gate.Receipts) || p.gate.Receipts[i].Check != check.Name {
			return gateMismatch(p.publication, "the gate has no receipt for the required check %s", check.Name)
		}
		if !p.isPassFor(p.receipts[i], p.trusted, check, p.keysOf(p.trusted, check.Name)) {
			return gateMismatch(p.publication,
				"the gate's receipt of the check %s is for other content or another command", check.Name)
		}
	}
	return nil
}
