// Package script makes a check's run or setup stop at any failure that it does
// not test for. It only reads and rewrites shell text, and starts nothing.
//
// No option of sh does that. "sh -e" goes on after a failing "a && b" or "! a",
// and dash has no pipefail, which besides would turn "! a | b" into a pass.
package script

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A Script is shell text that has been parsed and rewritten.
type Script struct {
	source string
	// rewritten has the same lines as source, so that sh's own messages stay true.
	rewritten string
	pipelines int
	hasJobs   bool
	unsure    []int
}

// A SyntaxError says where a script stops being POSIX shell.
type SyntaxError struct {
	Line, Column uint
	Text         string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Text)
}

func errorAt(at syntax.Pos, text string) error { return &SyntaxError{at.Line(), at.Col(), text} }

// Parse reads a script. Its error is a *SyntaxError.
func Parse(source string) (*Script, error) {
	file, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(source), "")
	if fault, ok := errors.AsType[syntax.ParseError](err); ok {
		return nil, errorAt(fault.Pos, fault.Text)
	}
	if fault, ok := errors.AsType[syntax.LangError](err); ok {
		return nil, errorAt(fault.Pos, "sh does not have "+fault.Feature)
	}
	if err != nil {
		return nil, errorAt(file.End(), err.Error())
	}
	for node := range syntax.Preorder(file) {
		if err := refuseMisread(node, source); err != nil {
			return nil, err
		}
	}
	if endsInEscape(source) && int(file.End().Offset()) >= len(source) {
		return nil, errorAt(file.End(), `the last \ continues a line, but nothing follows`)
	}
	r := rewriter{source: source, hasPipefail: setsPipefail(file), starters: jobStartersOf(file)}
	r.hasJobs = r.starters.areIn(file)
	r.list(file.Stmts, context{namesLines: !isOneLine(source)})
	s := Script{source: source, rewritten: r.result(), pipelines: r.pipelines, hasJobs: r.hasJobs, unsure: r.unsure}
	return &s, nil
}

func isOneLine(source string) bool { return !strings.Contains(strings.TrimSpace(source), "\n") }

func endsInEscape(source string) bool {
	backslashes := len(source) - len(strings.TrimRight(source, `\`))
	return backslashes%2 == 1
}

// refuseMisread refuses what the parser reads otherwise than sh does, or gives inexact positions for.
func refuseMisread(node syntax.Node, source string) error {
	switch node := node.(type) {
	case *syntax.FuncDecl:
		if node.Name == nil {
			return errorAt(node.Pos(), "a function needs a name")
		}
		if joined, isJoined := node.Body.Cmd.(*syntax.BinaryCmd); isJoined {
			return errorAt(joined.OpPos, "a function's definition must end with ; or a new line")
		}
	case *syntax.CmdSubst:
		if node.Backquotes && strings.Contains(source[node.Left.Offset():node.Right.Offset()], `\`) {
			return errorAt(node.Left, "shells differ over a backslash between backquotes, so write $(...)")
		}
	}
	return nil
}

// A running script keeps notes in these files. Beside them is a file for each pipeline,
// which has 0 until one of its commands fails.
const (
	// lineFile has the number of the line that the script has come to.
	lineFile = "line"
	// errorFile has the status and the line of an error that the shell has dropped.
	errorFile = "error"
	// leftFile has the line of a job that was still running when its shell ended.
	leftFile = "left"
	// missedFile is there if a wait had nothing to wait for, because such a job was a subshell's.
	missedFile = "missed"
)

// Prepare returns the text to give to "sh -c". The script will keep notes in the
// folder dir, which is made anew.
func (s *Script) Prepare(dir string) (string, error) {
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	if s.rewritten == s.source {
		return "set -e; " + s.source, nil
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return "", err
	}
	// They are made now, so that a note which cannot be written or read is no success.
	for pipeline := 1; pipeline <= s.pipelines; pipeline++ {
		if err := os.WriteFile(filepath.Join(dir, strconv.Itoa(pipeline)), []byte("0\n"), 0o600); err != nil {
			return "", err
		}
	}
	text := prelude(dir, s.hasJobs) + s.rewritten
	if s.hasJobs {
		text += "\n" + judgeJobs
	}
	return text, nil
}

// An Ending is how a run of a script has ended.
type Ending struct {
	// ExitCode is the shell's, or that of an error which the shell has dropped.
	ExitCode int
	// Line is where it failed, and Text is that line. Line is 0 if the script is too
	// short for that to be news.
	Line int
	Text string
	// Advice says what to write, if plain sh would have gone on and the author may have meant that.
	Advice string
	// LeftRunning is the line of a job that had not ended with its shell, and so has no result. It is 0 for none.
	LeftRunning int
}

// Ending reads the notes of a run whose shell has exited with exitCode.
func (s *Script) Ending(dir string, exitCode int) Ending {
	e := Ending{ExitCode: exitCode}
	// A note that is absent leaves the values as they are.
	if exitCode == 0 {
		_, _ = fmt.Sscan(readNote(dir, errorFile), &e.ExitCode, &e.Line)
	} else {
		_, _ = fmt.Sscan(readNote(dir, lineFile), &e.Line)
	}
	if s.hasJobs {
		_, _ = fmt.Sscan(readNote(dir, leftFile), &e.LeftRunning)
	}
	if e.ExitCode != 0 && e.Line == 0 && len(s.unsure) > 0 && isOneLine(s.source) {
		e.Line = s.unsure[0]
	}
	switch {
	case e.ExitCode != exitCode && readNote(dir, missedFile) != "":
		e.Advice = "wait does not reach a job that a pipeline or a ( ) has started; put the wait inside that"
	case e.ExitCode != exitCode:
		e.Advice = "a condition, a $(...) or a job there ended in an error; if that is expected, " +
			`test first, as with "command -v PROGRAM", or add "|| true"`
	case slices.Contains(s.unsure, e.Line):
		e.Advice = "both sides of && must succeed there; write a condition as: if A; then B; fi"
	}
	if lines := strings.Split(s.source, "\n"); 1 <= e.Line && e.Line <= len(lines) {
		e.Text = strings.TrimSpace(lines[e.Line-1])
	}
	return e
}

func readNote(dir, name string) string {
	note, _ := os.ReadFile(filepath.Join(dir, name))
	return string(note)
}
