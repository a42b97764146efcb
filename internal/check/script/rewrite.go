package script

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A rewriter adds calls of the prelude's functions to a script. It only inserts
// text, and never a line break or a quote, so all that the user wrote stays as it is.
type rewriter struct {
	source     string
	insertions []insertion
	pipelines  int
	hasJobs    bool
}

type insertion struct {
	offset uint
	text   string
}

// A context is what holds for a part of a script.
type context struct {
	use use
	// namesLines is set where a statement notes its line before it starts. That is not
	// done where it may run beside another, or in a trap after the failure.
	namesLines bool
}

// A use is what a script does with a statement's status.
type use int

const (
	// required is a status that must be 0.
	required use = iota
	// tested is one that the script looks at, so that a failure is none.
	tested
	// dropped is one inside a $(...) of which the script takes only the output.
	dropped
)

var (
	testedContext  = context{use: tested}
	droppedContext = context{use: dropped}
)

func (c context) unnamed() context { return context{use: c.use} }

func (r *rewriter) insert(at syntax.Pos, format string, args ...any) {
	r.insertions = append(r.insertions, insertion{at.Offset(), fmt.Sprintf(format, args...)})
}

func (r *rewriter) result() string {
	slices.SortStableFunc(r.insertions, func(a, b insertion) int { return cmp.Compare(a.offset, b.offset) })
	var text strings.Builder
	var copied uint
	for _, i := range r.insertions {
		text.WriteString(r.source[copied:i.offset])
		text.WriteString(i.text)
		copied = i.offset
	}
	return text.String() + r.source[copied:]
}

func (r *rewriter) list(statements []*syntax.Stmt, c context) {
	for _, s := range statements {
		r.nameLine(s, c)
		if !s.Background {
			r.statement(s, c)
			continue
		}
		r.statement(s, c.unnamed())
		r.hasJobs = true
		r.insertions = append(r.insertions, insertion{s.Semicolon.Offset() + 1, " __pncc_job; "})
	}
}

// nameLine notes the line of s. The "&& :" keeps -e from acting on an earlier $?, and
// the redirection keeps the note out of what "set -x" shows.
func (r *rewriter) nameLine(s *syntax.Stmt, c context) {
	if c.namesLines {
		r.insert(s.Pos(), " { __pncc_line %d; } 2>/dev/null && :; ", s.Pos().Line())
	}
}

func (r *rewriter) statement(s *syntax.Stmt, c context) {
	binary, isBinary := s.Cmd.(*syntax.BinaryCmd)
	_, isSubshell := s.Cmd.(*syntax.Subshell)
	switch {
	case c.use == dropped && isProgram(s):
		r.insert(s.Pos(), " { ")
		r.inside(s, c)
		r.insert(endOf(s), "; __pncc_answer %d; } ", s.Pos().Line())
	case c.use == dropped && s.Negated:
		r.inside(s, testedContext)
	case c.use != required:
		r.inside(s, c)
	case s.Negated:
		r.require(s, func() { r.inside(s, testedContext) })
	case isPipeline(s):
		r.pipeline(s)
	case isBinary:
		r.require(s, func() { r.andOr(binary, c) })
	case isSubshell: // The sh of macOS does not stop at one.
		r.require(s, func() { r.inside(s, c) })
	default:
		r.inside(s, c)
	}
}

// require gives the status of s to a simple command, on which -e acts.
func (r *rewriter) require(s *syntax.Stmt, rewriteInside func()) {
	r.insert(s.Pos(), " { ")
	rewriteInside()
	r.insert(endOf(s), "; __pncc_status; } ")
}

// andOr makes the a of "a && b" a statement of its own, since -e is off in all of it otherwise.
func (r *rewriter) andOr(list *syntax.BinaryCmd, c context) {
	if list.Op == syntax.OrStmt {
		r.statement(list.X, testedContext)
	} else {
		r.statement(list.X, c)
		r.insert(list.OpPos, "; __pncc_status ")
	}
	r.insert(list.Y.Pos(), " { ")
	r.nameLine(list.Y, c)
	r.statement(list.Y, c)
	r.insert(endOf(list.Y), "; } ")
}

// pipeline has each command but the last note its failure. The note is written by a
// trap, which is reached only if -e acts on that failure.
func (r *rewriter) pipeline(s *syntax.Stmt) {
	r.pipelines++
	id := r.pipelines
	commands := commandsOf(s)
	r.insert(s.Pos(), " { ")
	for _, command := range commands[:len(commands)-1] {
		r.insert(command.Pos(), " { __pncc_watch %d && :; ( ", id)
		r.statement(command, context{})
		r.insert(endOf(command), " ); __pncc_status; trap - EXIT; } ")
	}
	r.statement(commands[len(commands)-1], context{})
	r.insert(endOf(s), "; __pncc_piped %d %d; } ", id, s.Pos().Line())
}

// inside rewrites the statements that s holds.
func (r *rewriter) inside(s *syntax.Stmt, c context) {
	switch command := s.Cmd.(type) {
	case *syntax.BinaryCmd:
		if command.Op == syntax.OrStmt {
			r.statement(command.X, testedContext)
		} else {
			r.statement(command.X, c)
		}
		r.statement(command.Y, c)
	case *syntax.Block:
		r.list(command.Stmts, c)
	case *syntax.Subshell:
		r.list(command.Stmts, c)
	case *syntax.IfClause:
		for branch := command; branch != nil; branch = branch.Else {
			r.list(branch.Cond, testedContext)
			r.list(branch.Then, c)
		}
	case *syntax.WhileClause:
		r.list(command.Cond, testedContext)
		r.list(command.Do, c)
	case *syntax.ForClause:
		r.substitutions(command.Loop, droppedContext)
		r.list(command.Do, c)
	case *syntax.CaseClause:
		r.substitutions(command.Word, droppedContext)
		for _, item := range command.Items {
			r.list(item.Stmts, c)
		}
	case *syntax.FuncDecl:
		r.statement(command.Body, context{})
	case *syntax.CallExpr:
		// Only an assignment with no command takes its status from a substitution, and only from the last.
		if len(command.Args) > 0 || c.use == required && len(substitutionsIn(command)) > 1 {
			c = droppedContext
		}
		r.substitutions(command, c.unnamed())
	}
	for _, redirect := range s.Redirs {
		r.substitutions(redirect, droppedContext)
	}
}

// substitutions rewrites each $(...) in node. Where its status is tested or dropped, it
// runs without -e, which would cut its output short and tell nobody.
func (r *rewriter) substitutions(node syntax.Node, c context) {
	for _, substitution := range substitutionsIn(node) {
		// Between backquotes, a backslash makes the parser's positions inexact.
		text := r.source[substitution.Left.Offset():substitution.Right.Offset()]
		if len(substitution.Stmts) == 0 || substitution.Backquotes && strings.Contains(text, `\`) {
			continue
		}
		if c.use != required {
			r.insert(substitution.Stmts[0].Pos(), "__pncc_lax && :; ")
		}
		r.list(substitution.Stmts, c)
	}
}

// substitutionsIn leaves out those that are inside others.
func substitutionsIn(node syntax.Node) (found []*syntax.CmdSubst) {
	syntax.Walk(node, func(node syntax.Node) bool {
		substitution, isOne := node.(*syntax.CmdSubst)
		if isOne {
			found = append(found, substitution)
		}
		return !isOne
	})
	return found
}

// isProgram reports whether s starts one. It does not if it only asks whether there is one.
func isProgram(s *syntax.Stmt) bool {
	call, isCall := s.Cmd.(*syntax.CallExpr)
	if !isCall || s.Negated || len(call.Args) == 0 {
		return false
	}
	name := call.Args[0].Lit()
	return name != "command" && name != "type"
}

func isPipeline(s *syntax.Stmt) bool {
	binary, isBinary := s.Cmd.(*syntax.BinaryCmd)
	return isBinary && binary.Op == syntax.Pipe
}

func commandsOf(s *syntax.Stmt) []*syntax.Stmt {
	if pipe, isBinary := s.Cmd.(*syntax.BinaryCmd); isBinary {
		return append(commandsOf(pipe.X), commandsOf(pipe.Y)...)
	}
	return []*syntax.Stmt{s}
}

// endOf is where the text of s ends, before any ";" or "&" and the body of any here-document.
func endOf(s *syntax.Stmt) syntax.Pos {
	end := s.Pos()
	switch command := s.Cmd.(type) {
	case nil:
	case *syntax.BinaryCmd:
		end = endOf(command.Y)
	case *syntax.FuncDecl:
		end = endOf(command.Body)
	default:
		end = command.End()
	}
	for _, redirect := range s.Redirs {
		if redirect.Word.End().After(end) {
			end = redirect.Word.End()
		}
	}
	return end
}
