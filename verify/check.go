package verify

import (
	"maps"
	"slices"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/policy/fileset"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
)

// CheckSemantics returns what identifies a run of the check on this commit's
// content, on this machine's platform. The check's key follows from it.
//
// It reads only the commit's trees, so it also works in a bare repository.
func CheckSemantics(repo *git.Repo, check policy.Check, commit git.Commit) (objects.Semantics, error) {
	s := commandSemantics(check)
	files, err := selectFiles(repo, check, commit)
	if err != nil {
		return objects.Semantics{}, err
	}
	s.Files = files
	if len(check.SetupPaths) > 0 {
		// The order counts, because the last pattern that matches a file wins.
		s.SetupPaths = objects.Sum(objects.LabelSetupPaths, policy.Patterns(check.SetupPaths)...)
	}
	if keep := policy.Patterns(check.Keep); len(keep) > 0 {
		slices.Sort(keep)
		s.Keep = objects.Sum(objects.LabelKeep, slices.Compact(keep)...)
	}
	if check.History {
		s.History = commit.ID
	}
	if len(check.Platforms) > 0 {
		s.Platform = objects.ThisPlatform
	}
	return s, nil
}

// RequiredSemantics returns the semantics of each pass that a gate wants for the
// check: one for each of its platforms, or a single one if it lists none. The
// result is the same on every machine.
func RequiredSemantics(repo *git.Repo, check policy.Check, commit git.Commit) ([]objects.Semantics, error) {
	s, err := CheckSemantics(repo, check, commit)
	if err != nil {
		return nil, err
	}
	var required []objects.Semantics
	for _, platform := range requiredPlatforms(check) {
		s.Platform = platform
		required = append(required, s)
	}
	return required, nil
}

// requiredPlatforms gives one empty platform for a check that any may pass.
func requiredPlatforms(check policy.Check) []objects.Platform {
	if len(check.Platforms) == 0 {
		return []objects.Platform{""}
	}
	return check.Platforms
}

// CheckKey returns the key of the check with these semantics.
func CheckKey(s objects.Semantics) (objects.Key, error) {
	fingerprint, err := s.Fingerprint(objects.Check)
	if err != nil {
		return "", err
	}
	return objects.DeriveKey(objects.Check, "", fingerprint, ""), nil
}

// commandSemantics is the part of a check's semantics that both formats share.
func commandSemantics(check policy.Check) objects.Semantics {
	s := objects.Semantics{Name: check.Name, Command: objects.Sum(objects.LabelCommand, check.Run)}
	for _, name := range slices.Sorted(maps.Keys(check.Env)) {
		value := objects.Sum(objects.LabelEnv, name, check.Env[name])
		s.Env = append(s.Env, objects.NamedDigest{Name: text.Name(name), SHA256: value})
	}
	if check.Setup != "" {
		s.Setup = objects.Sum(objects.LabelSetup, check.Setup)
	}
	var tools []string
	for _, tool := range check.Tools {
		tools = append(tools, tool.Command, tool.Pattern.String())
	}
	if tools != nil {
		s.Tools = objects.Sum(objects.LabelTools, tools...)
	}
	return s
}

// selectFiles returns the id of the tree that a check's checkout holds.
func selectFiles(repo *git.Repo, check policy.Check, commit git.Commit) (objects.ID, error) {
	selection, err := fileset.Select(repo, commit.Tree, policy.Patterns(check.Paths), policy.Patterns(check.SetupPaths))
	if err != nil {
		return "", err
	}
	// If no file decided the key, one pass would stand for ever.
	if selection.Empty {
		place := policy.File
		if len(check.Paths) > 0 {
			place = check.Paths[0].Place
		}
		return "", objects.Refuse(objects.PolicyInvalid, "%s: the check %q has no files in %s", place, check.Name, describe(commit)).
			Then("correct its paths in %s, or commit what they name", policy.File)
	}
	return selection.Tree, nil
}
