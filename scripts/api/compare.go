package main

import (
	"go/types"
	"strings"

	"golang.org/x/exp/apidiff"
)

// renamedPackage is a change that no program can see, since none could name the old type.
const renamedPackage = "./replay.Run.Stdin: changed from " + module + "/internal/organ.StdinMode to " + module + "/internal/process.StdinMode"

// incompatibleChanges lists the changes that can stop a program from compiling.
// It modifies the current packages.
func incompatibleChanges(recorded, current []*types.Package) []string {
	for _, before := range recorded {
		for _, after := range current {
			if before.Path() == after.Path() {
				adoptMovedTypes(before, after)
			}
		}
	}
	report := apidiff.ModuleChanges(
		&apidiff.Module{Path: module, Packages: recorded},
		&apidiff.Module{Path: module, Packages: current},
	)
	var messages []string
	for _, change := range report.Changes {
		if !change.Compatible && change.Message != renamedPackage {
			messages = append(messages, change.Message)
		}
	}
	return messages
}

// adoptMovedTypes finds the types that have moved to an internal package and
// left an alias behind, and declares them in their old package again.
//
// apidiff reports every such move as a break, although no program can tell.
// After this it compares the fields and methods of the type instead.
func adoptMovedTypes(before, after *types.Package) {
	for _, name := range before.Scope().Names() {
		was, ok := before.Scope().Lookup(name).(*types.TypeName)
		if !ok || was.IsAlias() {
			continue
		}
		is, ok := after.Scope().Lookup(name).(*types.TypeName)
		if !ok {
			continue
		}
		target, ok := types.Unalias(is.Type()).(*types.Named)
		if ok && isInternal(target.Obj().Pkg()) {
			*target.Obj() = *types.NewTypeName(is.Pos(), after, name, target)
		}
	}
}

func isInternal(pkg *types.Package) bool {
	return pkg != nil && strings.Contains(pkg.Path()+"/", "/internal/")
}
