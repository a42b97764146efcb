package doctor

import (
	"slices"
	"strings"

	"example.com/git-pncc/internal/cli/scaffold/detect"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/policy/fileset"
	"example.com/git-pncc/internal/policy/plan"
	"example.com/git-pncc/internal/session/attempt"
	"example.com/git-pncc/internal/sys/text"
)

// loadPolicy reads HEAD's policy, and finds the checks that could not run.
func (e *examination) loadPolicy() error {
	p, err := attempt.HeadPolicy(e.store.Repo)
	if err != nil {
		return err
	}
	e.policy = p
	if p.Commit == "" {
		return e.otherwise("HEAD has no %s, so it has no checks", policy.File)
	}
	if e.head, err = e.repo.Head(); err != nil {
		return err
	}
	for _, fault := range plan.Faults(p.Plan(e.repo, e.head).All()) {
		e.refused(Problem, fault)
	}
	whose := "anyone's receipts count"
	if p.HasSigners() {
		whose = "only its signers' receipts count"
	}
	return e.otherwise("%s has %s, and %s", policy.File, text.Count(len(p.Rules.Checks), "check"), whose)
}

// hasPolicy reports whether HEAD has a policy that can be read.
func (e *examination) hasPolicy() bool { return e.policy != nil && e.policy.Commit != "" }

// policyBroken reports whether HEAD has a policy that cannot be read.
func (e *examination) policyBroken() bool { return e.policy == nil && e.repo.GitDir != "" }

// paths finds patterns that cover less than their author is likely to think.
// A change to a file that they miss would then replay an old pass.
func (e *examination) paths() error {
	if !e.hasPolicy() {
		return nil
	}
	for _, check := range e.policy.Rules.Checks {
		if warning := check.PathsWarning(); warning != nil {
			e.say(Warning, "%s", warning.Cause).then("%s", warning.Next)
		}
		if err := e.gitignorePatterns(check); err != nil {
			return err
		}
	}
	return e.unheldFiles()
}

// gitignorePatterns warns of the patterns of a check that match no file,
// and of a "**" inside a name, which is only "*" and so stays in one folder.
func (e *examination) gitignorePatterns(check policy.Check) error {
	paths := slices.Concat(check.Paths, check.SetupPaths)
	unmatched, err := fileset.Unmatched(e.repo, e.head.Tree, policy.Patterns(paths))
	if err != nil {
		return err
	}
	for i, path := range paths {
		switch {
		case hasShallowDoubleStar(path.Pattern):
			e.say(Warning, `%s: "**" crosses folders only as a whole name, so %q matches less than it seems to`,
				path.Place, path.Pattern).
				then(`put "**" between slashes, as in "src/**/*.go"`)
		case slices.Contains(unmatched, i) && (i < len(check.Paths) || !detect.MayComeLater(path.Pattern)):
			e.say(Warning, "%s: %q of check %s matches no file", path.Place, path.Pattern, check.Name).
				then("correct it or remove it")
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
