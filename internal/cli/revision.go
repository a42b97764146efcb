package cli

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// resolve finds a commit. A fresh clone has most branches only under origin/, so
// for such a branch the refusal gives the name that works.
func resolve(repo *git.Repo, rev string) (git.Commit, error) {
	commit, err := repo.Resolve(rev)
	if errors.Is(err, objects.NotFound) {
		if _, known := repo.Lookup("refs/remotes/origin/" + rev); known {
			return commit, objects.AsRefusal(err).Then("the clone knows it as origin/%s", rev)
		}
	}
	return commit, err
}

// resolveTrusted finds a commit whose policy is to judge another commit. It refuses
// a name that several refs share. Git would pick the tag, and anyone who may push
// a tag could have made that.
func resolveTrusted(repo *git.Repo, rev string) (git.Commit, error) {
	commit, err := resolve(repo, rev)
	name, _, _ := strings.Cut(rev, "@{")
	if i := strings.IndexAny(name, "~^"); i >= 0 {
		name = name[:i]
	}
	if err != nil || name == "" || name == "HEAD" || strings.HasPrefix(name, "refs/") || name == string(commit.ID) {
		return commit, err
	}
	meanings := []string{
		"refs/" + name, git.TagPrefix + name, git.BranchPrefix + name,
		"refs/remotes/" + name, "refs/remotes/" + name + "/HEAD",
	}
	listed, err := repo.Refs(meanings...)
	meanings = slices.DeleteFunc(meanings, func(ref string) bool { return listed[ref] == "" })
	if len(meanings) > 1 {
		return commit, objects.Refuse(objects.BadUsage, "%q is ambiguous: it could be %s",
			name, strings.Join(meanings, " or ")).
			Then("give the full name of the one that you trust")
	}
	return commit, err
}

// parseRange reads A..B. If B is left out, it is HEAD. A must be given, because an
// unset variable there would otherwise let the change judge itself.
func parseRange(repo *git.Repo, spec string) (base, tip git.Commit, err error) {
	a, b, found := strings.Cut(spec, "..")
	if !found || a == "" || strings.HasPrefix(b, ".") {
		return base, tip, usage("a range is written A..B, and not %q", spec)
	}
	if base, err = resolveTrusted(repo, a); err == nil {
		tip, err = resolve(repo, cmp.Or(b, "HEAD"))
	}
	return base, tip, orShallow(repo, err)
}

// orShallow blames a commit that is not found on a shallow clone, if this is one.
func orShallow(repo *git.Repo, err error) error {
	if errors.Is(err, objects.NotFound) && repo.Shallow {
		return verify.ShallowHistory(objects.AsRefusal(err).Cause)
	}
	return err
}

// trustedCommit resolves the value of --policy. If there is none, it returns otherwise.
func trustedCommit(repo *git.Repo, rev string, otherwise git.Commit) (git.Commit, error) {
	if rev == "" {
		return otherwise, nil
	}
	commit, err := resolveTrusted(repo, rev)
	return commit, orShallow(repo, err)
}

// suggestAnotherPolicy names the way past a trusted policy that is broken.
func suggestAnotherPolicy(err error) error {
	if errors.Is(err, objects.PolicyInvalid) {
		refusal := objects.AsRefusal(err)
		return refusal.Then("%s; until that has landed, name a commit with a valid policy: --policy REV", refusal.Next)
	}
	return err
}
