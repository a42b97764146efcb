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
	starters   jobStarters
	// These are set if the script starts a job, or sets that option, anywhere.
	hasJobs, hasPipefail bool
	// unsure has the lines of each "a && b" that must succeed, though it looks like a condition.
	unsure []int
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
	// isNested is set in the body of a loop, a function, an if or a case.
	isNested bool
	// loop is the innermost around this part.
	loop *loop
}

// A loop that retries must not run out of tries. Its variable has the status of the
// last try, for as long as none has succeeded.
type loop struct {
	variable string
	retries  bool
}

// A use is what a script does with a statement's status.
type use int

const (
	// required is a status that must be 0.
	required use = iota
	// tested is one that the script looks at, so that a failure is none.
	tested
	// asked is that of a condition. The program may fail, but it must have given an answer.
	asked
	// denied is one that "!" requires to be a failure. The program must still have given an answer.
	denied
	// dropped is one inside a $(...) of which the script takes only the output.
	dropped
	// guarding is a dropped one before "&&", where 1 is an answer whatever the program.
	guarding
)

func (u use) isDropped() bool { return u == dropped || u == guarding }

var (
	testedContext  = context{use: tested}
	droppedContext = context{use: dropped}
)

func (c context) unnamed() context { return context{use: c.use} }

// condition is the context of what an if, a loop or a nested "&&" asks.
func (c context) condition() context {
	if c.use == tested {
		return testedContext
	}
	return context{use: asked}
}

func (c context) nested() context {
	c.isNested = true
	return c
}

func (r *rewriter) insert(at syntax.Pos, format string, args ...any) {
	r.insertions = append(r.insertions, insertion{at.Offset(), fmt.Sprintf(format, args...)})
}

// open inserts text before the command of s, and so after a "!".
func (r *rewriter) open(s *syntax.Stmt, format string, args ...any) {
	offset := s.Pos().Offset()
	if rest := r.source[offset:]; len(rest) > 1 && rest[0] == '!' && strings.Contains(" \t\\(<>", rest[1:2]) {
		offset++
	}
	r.insertions = append(r.insertions, insertion{offset, fmt.Sprintf(format, args...)})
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
		r.apart(s, c)
		r.afterJob(s, fmt.Sprintf(" __pncc_job %d; ", s.Pos().Line()))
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
	set, isPipefail := pipefailSetOf(s)
	switch {
	case isPipefail && !s.Negated:
		r.setPipefail(s, set)
	case c.use.isDropped() && isProgram(s) && !s.Negated:
		r.insert(s.Pos(), " { ")
		r.inside(s, c)
		r.insert(endOf(s), "; __pncc_dropped %d %t; } ", s.Pos().Line(), c.use == guarding || answersByStatus(s))
	case c.use.isDropped() && s.Negated:
		r.inside(s, testedContext)
	case c.use != required:
		r.inside(s, c)
	case s.Negated:
		r.require(s, func() { r.inside(s, context{use: denied}) })
	case isPipeline(s):
		r.pipeline(s, c)
	case isBinary && binary.Op == syntax.AndStmt:
		r.and(s, c)
	case isBinary:
		r.require(s, func() {
			r.statement(binary.X, testedContext)
			r.steps(chainOf(binary.Y), c)
		})
	case isSubshell && !s.Background: // The sh of macOS does not stop at one. A job must stay the process $!.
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

// and rewrites "a && b". Only where it is nested may a be a condition.
func (r *rewriter) and(s *syntax.Stmt, c context) {
	chain := chainOf(s)
	conditions := chain.conditions()
	if conditions == 0 || !c.isNested {
		if conditions > 0 || chain.questions() > 0 {
			r.unsure = append(r.unsure, int(s.Pos().Line()))
		}
		r.require(s, func() { r.steps(chain, c) })
		return
	}
	r.insert(s.Pos(), " { ")
	for _, condition := range chain.operands[:conditions] {
		r.statement(condition, c.condition())
	}
	if c.loop == nil || !chain.isRetry() {
		r.steps(chain.from(conditions), c)
		r.insert(endOf(s), "; } ")
		return
	}
	c.loop.retries = true
	r.insert(chain.last().Pos(), " { unset %s; ", c.loop.variable)
	r.statement(chain.last(), c)
	r.insert(endOf(s), "; }; %[1]s=$?; __pncc_status $%[1]s && :; } ", c.loop.variable)
}

// steps makes each operand a statement of its own, since -e is off in all but the last otherwise.
func (r *rewriter) steps(chain chain, c context) {
	first := chain.operands[0]
	r.insert(first.Pos(), " { ")
	r.nameLine(first, c)
	r.statement(first, c)
	if len(chain.operators) > 0 {
		r.insert(chain.operators[0], "; __pncc_status ")
		r.steps(chain.from(1), c)
	}
	r.insert(endOf(chain.last()), "; } ")
}

// loopBody also makes the loop s fail if it has run out of tries.
func (r *rewriter) loopBody(s *syntax.Stmt, body []*syntax.Stmt, c context) {
	c.loop = &loop{variable: fmt.Sprint("__pncc_try", s.Pos().Offset())}
	r.list(body, c.nested())
	if c.loop.retries {
		r.open(s, " { ")
		r.insert(endOf(s), "; __pncc_status ${%[1]s:+$%[1]s}; } ", c.loop.variable)
	}
}

// pipeline has each command but the last note its failure. The note is written by a
// trap, which is reached only if -e acts on that failure. Where it does not, the
// pipeline has the status of its speaker, or under pipefail that of any failure.
func (r *rewriter) pipeline(s *syntax.Stmt, c context) {
	r.pipelines++
	id := r.pipelines
	commands := commandsOf(s)
	last, speaker := len(commands)-1, speakerOf(commands)
	listens := speaker != last || r.heedsPipefail(c)
	r.open(s, " { ")
	if listens {
		r.open(s, "__pncc_listen && :; ")
	}
	for i, command := range commands[:last] {
		r.open(command, " { __pncc_watch %d && :; ( ", id)
		r.apart(command, c)
		switch {
		case i == speaker:
			r.insert(endOf(command), " ); __pncc_speak; trap - EXIT; } ")
		case r.heedsPipefail(c):
			r.insert(endOf(command), " ); __pncc_speak_up; trap - EXIT; } ")
		default:
			r.insert(endOf(command), " ); __pncc_status; trap - EXIT; } ")
		}
	}
	r.apart(commands[last], c)
	r.insert(endOf(s), "; __pncc_piped %d %d; ", id, s.Pos().Line())
	if listens {
		r.insert(endOf(s), "__pncc_spoken; ")
	}
	r.insert(endOf(s), "} ")
}

func (r *rewriter) heedsPipefail(c context) bool { return r.hasPipefail && c.use != denied }

// inside rewrites the statements that s holds.
func (r *rewriter) inside(s *syntax.Stmt, c context) {
	switch command := s.Cmd.(type) {
	case *syntax.BinaryCmd:
		r.binary(s, command, c)
	case *syntax.Block:
		r.list(command.Stmts, c)
	case *syntax.Subshell:
		r.subshell(command, c)
	case *syntax.IfClause:
		for branch := command; branch != nil; branch = branch.Else {
			r.list(branch.Cond, c.condition())
			r.list(branch.Then, c.nested())
		}
	case *syntax.WhileClause:
		r.list(command.Cond, c.condition())
		r.loopBody(s, command.Do, c)
	case *syntax.ForClause:
		r.substitutions(command.Loop, droppedContext)
		r.loopBody(s, command.Do, c)
	case *syntax.CaseClause:
		r.substitutions(command.Word, droppedContext)
		for _, item := range command.Items {
			r.list(item.Stmts, c.nested())
		}
	case *syntax.FuncDecl:
		r.statement(command.Body, context{isNested: true})
	case *syntax.CallExpr:
		if r.hasJobs && endsShell(s) {
			r.open(s, " { %s && :; ", judgeJobs)
			r.insert(endOf(s), "; } ")
		} else if mustAnswer := c.use == asked || c.use == denied; mustAnswer && isProgram(s) && !isQuestion(s) {
			r.open(s, " { ")
			r.insert(endOf(s), "; __pncc_asked %d %d; } ", s.Pos().Line(), lowestError(s))
		}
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

// binary rewrites a list or a pipeline that need not succeed.
func (r *rewriter) binary(s *syntax.Stmt, command *syntax.BinaryCmd, c context) {
	commands := commandsOf(s)
	goesByLast := speakerOf(commands) == len(commands)-1 && !r.heedsPipefail(c)
	switch {
	case !c.use.isDropped() && isPipeline(s) && !goesByLast:
		r.pipeline(s, c)
		return
	case command.Op == syntax.OrStmt:
		r.statement(command.X, testedContext)
	case command.Op == syntax.AndStmt && c.use == dropped:
		r.statement(command.X, context{use: guarding})
	default:
		r.statement(command.X, c)
	}
	r.statement(command.Y, c)
}

// substitutions rewrites each $(...) in node. Where its status is tested or dropped, it
// runs without -e, which would cut its output short and tell nobody.
func (r *rewriter) substitutions(node syntax.Node, c context) {
	for _, substitution := range substitutionsIn(node) {
		if len(substitution.Stmts) == 0 {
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

func isPipeline(s *syntax.Stmt) bool {
	binary, isBinary := s.Cmd.(*syntax.BinaryCmd)
	return isBinary && binary.Op == syntax.Pipe
}

func commandsOf(s *syntax.Stmt) []*syntax.Stmt {
	if pipe, isBinary := s.Cmd.(*syntax.BinaryCmd); isBinary && pipe.Op == syntax.Pipe {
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
