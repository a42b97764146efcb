package plan

import (
	"maps"
	"slices"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
)

// CommandSemantics is the part of a check's semantics that all formats share.
func CommandSemantics(check policy.Check) objects.Semantics {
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

// sharedSemantics is what all the checks of one table have in common.
func sharedSemantics(definition *policy.Check, content *content, commit git.Commit) objects.Semantics {
	s := CommandSemantics(*definition)
	s.Files = content.sharedFiles()
	if len(definition.SetupPaths) > 0 {
		// The order counts, because the last pattern that matches a file wins.
		s.SetupPaths = objects.Sum(objects.LabelSetupPaths, policy.Patterns(definition.SetupPaths)...)
	}
	s.Keep = objects.SumSet(objects.LabelKeep, policy.Patterns(definition.Keep))
	s.Outputs = objects.SumSet(objects.LabelOutputs, policy.Patterns(definition.Outputs))
	s.PassEnv = objects.SumSet(objects.LabelPassEnv, definition.PassEnv)
	if definition.History {
		s.History = commit.ID
	}
	return s
}

func memberSemantics(shared objects.Semantics, c *Check) objects.Semantics {
	s := shared
	s.Name = c.Name
	s.Member = text.Name(c.Folder)
	s.MemberFiles = c.content.memberFiles(c.member)
	return s
}
