package verify

import (
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
)

// These aliases let a program outside this module name the types of the API.
// Package refs has those for repositories and commits.
type (
	// Rules is the content of a .pncc.toml file.
	Rules = policy.Policy
	// A Check is one [check.NAME] table of the rules.
	Check = policy.Check
	// A Path is a path or a pattern in the rules, and the place where it stands.
	Path = policy.Path
	// A Tool is a command whose output a check requires to match a pattern.
	Tool = policy.Tool
	// A PolicyVersion is the value of "version" in the rules.
	PolicyVersion = policy.Version
	// A Rule is what a gate asks of a change.
	Rule = policy.Rule
	// A BranchRule is one [[gate.branch]] table of the rules.
	BranchRule = policy.BranchRule
	// A Principal is a name in the signers file, and the place where the rules use it.
	Principal = policy.Principal
	// A Level says how strictly a gate wants commits to be attributed.
	Level = policy.Level
	// A Status describes the uncommitted changes of a work tree.
	Status = git.Status
)
