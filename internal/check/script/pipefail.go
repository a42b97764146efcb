package script

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A pipefailSet is a command such as "set -euo pipefail", which dash refuses.
type pipefailSet struct {
	isOn bool
	// others are the arguments that it has besides.
	others []string
}

// pipefailSetOf knows only a set whose arguments are plain options.
func pipefailSetOf(s *syntax.Stmt) (set pipefailSet, isOne bool) {
	if nameOf(s) != "set" {
		return set, false
	}
	var args []string
	for _, word := range s.Cmd.(*syntax.CallExpr).Args[1:] { //nolint:forcetypeassert // It has a name.
		args = append(args, word.Lit())
	}
	at := slices.Index(args, "pipefail")
	if at < 1 || slices.Contains(args, "") || slices.Contains(args, "--") {
		return set, false
	}
	flags, namesOption := strings.CutSuffix(args[at-1], "o")
	if !namesOption || strings.IndexAny(flags, "+-") != 0 {
		return set, false
	}
	set = pipefailSet{isOn: flags[0] == '-', others: slices.Concat(args[:at-1], args[at+1:])}
	if len(flags) > 1 {
		set.others = slices.Insert(set.others, at-1, flags)
	}
	return set, true
}

func setsPipefail(file *syntax.File) bool {
	for node := range syntax.Preorder(file) {
		if s, isStatement := node.(*syntax.Stmt); isStatement {
			if _, isOne := pipefailSetOf(s); isOne {
				return true
			}
		}
	}
	return false
}

// setPipefail keeps the option in a variable, on every sh alike, and makes s do nothing.
// The shell's own would take SIGPIPE for a failure, and let "! a | b" pass when a fails.
func (r *rewriter) setPipefail(s *syntax.Stmt, set pipefailSet) {
	r.open(s, " { __pncc_pipefail=%t; ", set.isOn)
	if len(set.others) > 0 {
		r.open(s, "set %s; ", strings.Join(set.others, " "))
	}
	r.open(s, ": ")
	r.insert(endOf(s), "; } ")
}
