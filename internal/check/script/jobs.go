package script

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// judgeJobs is the last command of each shell that may have jobs. It keeps $?.
const judgeJobs = "{ __pncc_end; } 2>/dev/null"

// jobStarters are the names of the functions that start a job.
type jobStarters []string

// jobStartersOf looks until it finds no more, since a function may call one that is defined below it.
func jobStartersOf(file *syntax.File) (starters jobStarters) {
	for known := -1; known < len(starters); {
		known = len(starters)
		for node := range syntax.Preorder(file) {
			function, isOne := node.(*syntax.FuncDecl)
			if isOne && !slices.Contains(starters, function.Name.Value) && starters.areIn(function) {
				starters = append(starters, function.Name.Value)
			}
		}
	}
	return starters
}

// areIn reports whether node starts a job, by itself or through one of the functions.
func (starters jobStarters) areIn(node syntax.Node) bool {
	for node := range syntax.Preorder(node) {
		switch node := node.(type) {
		case *syntax.Stmt:
			if node.Background {
				return true
			}
		case *syntax.CallExpr:
			if len(node.Args) > 0 && slices.Contains(starters, node.Args[0].Lit()) {
				return true
			}
		}
	}
	return false
}

func (r *rewriter) mustJudgeJobs(command syntax.Command, c context) bool {
	return r.hasJobs && c.use != tested && command != nil && r.starters.areIn(command)
}

// apart rewrites a job or a command of a pipeline, which each run in a shell of their own.
func (r *rewriter) apart(s *syntax.Stmt, c context) {
	if _, isSubshell := s.Cmd.(*syntax.Subshell); isSubshell || !r.mustJudgeJobs(s.Cmd, c) {
		r.statement(s, c.unnamed())
		return
	}
	r.open(s, " { ")
	r.statement(s, c.unnamed())
	r.insert(endOf(s), "; %s; } ", judgeJobs)
}

func (r *rewriter) subshell(subshell *syntax.Subshell, c context) {
	r.list(subshell.Stmts, c)
	if !r.mustJudgeJobs(subshell, c) {
		return
	}
	if last := subshell.Stmts[len(subshell.Stmts)-1]; last.Background {
		r.afterJob(last, judgeJobs+" ")
	} else {
		r.insert(endOf(last), "; %s ", judgeJobs)
	}
}

func (r *rewriter) afterJob(job *syntax.Stmt, text string) {
	r.insertions = append(r.insertions, insertion{job.Semicolon.Offset() + 1, text})
}

// endsShell reports whether s keeps its shell from coming to its last command.
func endsShell(s *syntax.Stmt) bool {
	call, isCall := s.Cmd.(*syntax.CallExpr)
	return nameOf(s) == "exit" || isCall && nameOf(s) == "exec" && len(call.Args) > 1
}
