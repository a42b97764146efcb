package doctor

import (
	"slices"
	"strconv"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/policy/fileset"
	"example.com/git-pncc/internal/session/attempt"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/verify"
)

// loadPolicy reads HEAD's policy, and finds the checks that could not run.
func (e *exam) loadPolicy() error {
	p, err := attempt.HeadPolicy(e.store.Repo)
	if err != nil {
		return err
	}
	e.policy = p
	if p.Commit == "" {
		return e.otherwise("HEAD has no %s, which run does not need", policy.File)
	}
	if e.head, err = e.repo.Head(); err != nil {
		return err
	}
	for _, check := range p.Rules.Checks {
		if _, err := verify.CheckSemantics(e.repo, check, e.head); err != nil {
			e.refused(Problem, err)
		}
	}
	whose := "anyone's receipts count"
	if p.HasSigners() {
		whose = "only its signers' receipts count"
	}
	return e.otherwise("%s has %s, and %s", policy.File, text.Count(len(p.Rules.Checks), "check"), whose)
}

// hasPolicy reports whether HEAD has a policy that can be read.
func (e *exam) hasPolicy() bool { return e.policy != nil && e.policy.Commit != "" }

// policyBroken reports whether HEAD has a policy that cannot be read.
func (e *exam) policyBroken() bool { return e.policy == nil && e.repo.GitDir != "" }

const version2Gains = `each check runs in a private checkout that holds exactly its paths, so it cannot pass on a stray file
checks run side by side, and setup runs again only when its own files change
a failure on one machine blocks nobody else
the gate gains rules for branches, platforms and approvals
paths then follows .gitignore's syntax, and every check runs once more`

// policyVersion says what a policy without a version is missing.
func (e *exam) policyVersion() error {
	if e.hasPolicy() && e.policy.Rules.Version == policy.Unversioned {
		e.say(Note, "%s has no version; with version 2:", policy.File).with(version2Gains).
			then("upgrade git pncc on servers and in CI, then on everyone's machine, and then add version = 2 to %s", policy.File)
	}
	return nil
}

// paths finds patterns that cover less than their author is likely to think.
// A change to a file that they miss would then replay an old pass.
func (e *exam) paths() error {
	if !e.hasPolicy() {
		return nil
	}
	for _, check := range e.policy.Rules.Checks {
		examine := e.gitignorePatterns
		if check.Version == policy.Unversioned {
			examine = e.pathspecs
		}
		if err := examine(check); err != nil {
			return err
		}
	}
	if e.policy.Rules.Version == policy.Unversioned {
		return nil
	}
	return e.unheldFiles()
}

// pathspecs warns of each "**/" in a policy without a version. There it is only
// "*" and a slash, so it needs at least one folder: "**/*.go" misses "main.go".
func (e *exam) pathspecs(check policy.Check) error {
	patterns := policy.Patterns(check.Paths)
	for _, path := range check.Paths {
		names := strings.Split(path.Pattern, "/")
		for i, name := range names[:len(names)-1] {
			if name != "**" {
				continue
			}
			noFolder := strings.Join(slices.Concat(names[:i], names[i+1:]), "/")
			if slices.Contains(patterns, noFolder) {
				continue
			}
			missed, err := missedFiles(e.repo, e.head, noFolder, patterns)
			if err != nil {
				return err
			}
			e.say(Warning, `%s: "**/" stands for at least one folder, so %q matches less than it seems to`, path.Place, path.Pattern).
				with(text.List(missed)).then("%s", pathspecAdvice(check, noFolder, missed))
			break
		}
	}
	return nil
}

func pathspecAdvice(check policy.Check, noFolder string, missed []string) string {
	if len(missed) > 0 {
		return "add " + strconv.Quote(noFolder) + " to the paths of check " + check.Name
	}
	// A path that matches nothing is invalid, so it may be too early to add it.
	return "no file is missed yet; once one matches " + strconv.Quote(noFolder) + ", add that to the paths of check " + check.Name
}

// missedFiles lists the files that pathspec matches and none of the patterns does.
func missedFiles(repo *git.Repo, commit git.Commit, pathspec string, patterns []string) ([]string, error) {
	covered := map[string]bool{}
	for _, pattern := range patterns {
		entries, err := repo.Match(commit.Tree, pattern)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			covered[entry] = true
		}
	}
	entries, err := repo.Match(commit.Tree, pathspec)
	var missed []string
	for _, entry := range entries {
		if !covered[entry] {
			// An entry is "MODE ID PATH".
			missed = append(missed, strings.SplitN(entry, " ", 3)[2])
		}
	}
	return missed, err
}

// gitignorePatterns warns of the patterns of a version 2 check that match no file,
// and of a "**" inside a name, which is only "*" and so stays in one folder.
func (e *exam) gitignorePatterns(check policy.Check) error {
	paths := slices.Concat(check.Paths, check.SetupPaths)
	unmatched, err := fileset.Unmatched(e.repo, e.head.Tree, policy.Patterns(paths))
	if err != nil {
		return err
	}
	for i, path := range paths {
		switch {
		case hasShallowDoubleStar(path.Pattern):
			e.say(Warning, `%s: "**" crosses folders only as a whole name, so %q matches less than it seems to`, path.Place, path.Pattern).
				then(`put "**" between slashes, as in "src/**/*.go"`)
		case slices.Contains(unmatched, i):
			e.say(Warning, "%s: %q of check %s matches no file", path.Place, path.Pattern, check.Name).then("correct it or remove it")
		}
	}
	return nil
}

func hasShallowDoubleStar(pattern string) bool {
	pattern = strings.TrimSuffix(strings.TrimPrefix(pattern, "!"), "/")
	if !strings.Contains(pattern, "/") {
		// A pattern without a slash matches at any depth anyway.
		return false
	}
	return slices.ContainsFunc(strings.Split(pattern, "/"), func(name string) bool {
		return strings.Contains(name, "**") && strings.Trim(name, "*") != ""
	})
}
