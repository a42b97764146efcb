// Package compare shows how two requests, or two sessions, differ.
package compare

import (
	"fmt"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	patch "github.com/go-git/go-git/v5/plumbing/format/diff"
	"github.com/go-git/go-git/v5/utils/diff"
	"github.com/sergi/go-diff/diffmatchpatch"

	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
)

// A Side is one of the two things compared, as lines of "name: value".
type Side struct {
	Name   string
	lines  strings.Builder
	fields []field
}

type field struct{ name, value string }

// longLine is the length past which a value is shown in its own lines, so that
// the diff of two prompts shows the line that differs.
const longLine = 80

// add appends a line, unless the value is empty.
func add[T ~string](s *Side, name string, value T) {
	if value == "" {
		return
	}
	s.fields = append(s.fields, field{name, string(value)})
	lines := []string{name + ": " + string(value)}
	if len(value) > longLine {
		lines = strings.SplitAfter(lines[0], "\n")
	}
	for i, line := range lines {
		if i > 0 {
			s.lines.WriteString("    ")
		}
		s.lines.WriteString(text.Line(line) + "\n")
	}
}

// AddSemantics appends all that makes a request what it is. The arguments are
// shown one by one if they are given, and otherwise by their digest.
func (s *Side) AddSemantics(m objects.Semantics, args []string) {
	digest := func(name string, d objects.Digest) {
		if d != "" {
			add(s, name, "digest "+d.Short())
		}
	}
	for _, arg := range args {
		add(s, "argument", text.Shell(arg))
	}
	if args == nil {
		digest("arguments", m.Arguments)
	}
	digest("stdin", m.Stdin)
	for _, input := range m.Inputs {
		digest("input "+input.Name, input.SHA256)
	}
	for _, variable := range m.Env {
		digest("env "+variable.Name, variable.SHA256)
		if variable.SHA256 == "" {
			add(s, "env "+variable.Name, "not set")
		}
	}
	for _, receipt := range m.After {
		add(s, "after", "receipt "+receipt.Short())
	}
	add(s, "directory", m.Directory)
	add(s, "persona", m.Persona)
	add(s, "authorization scope", m.AuthorizationScope)
	add(s, "check", m.Name)
	digest("command", m.Command)
	digest("setup", m.Setup)
	digest("tools", m.Tools)
	digest("paths", m.Paths)
	digest("pass_env", m.PassEnv)
	digest("outputs", m.Outputs)
	digest("needs", m.Needs)
	add(s, "history", m.History)
	add(s, "tree", m.Tree)
	add(s, "remote", m.Remote)
	add(s, "ref", m.Ref)
	add(s, "commit", m.Commit)
}

// Unified returns a unified diff from a to b, which is empty if they are equal.
func Unified(a, b *Side) string {
	if a.lines.String() == b.lines.String() {
		return ""
	}
	var out strings.Builder
	_ = patch.NewUnifiedEncoder(&out, patch.DefaultContextLines).Encode(change{a, b}) // A Builder cannot fail.
	// The encoder's header describes files, so we write our own.
	_, hunks, _ := strings.Cut(out.String(), "\n@@")
	return fmt.Sprintf("--- %s\n+++ %s\n@@%s", text.Line(a.Name), text.Line(b.Name), hunks)
}

// change, file and chunk present two sides as the patch that go-git encodes.
type (
	change struct{ from, to *Side }
	file   struct{ *Side }
	chunk  struct{ diff diffmatchpatch.Diff }
)

func (c change) FilePatches() []patch.FilePatch { return []patch.FilePatch{c} }
func (change) Message() string                  { return "" }
func (change) IsBinary() bool                   { return false }
func (c change) Files() (from, to patch.File)   { return file{c.from}, file{c.to} }

func (c change) Chunks() []patch.Chunk {
	var chunks []patch.Chunk
	// A search that runs out of time gives a longer diff, but still a true one.
	for _, d := range diff.DoWithTimeout(c.from.lines.String(), c.to.lines.String(), time.Second) {
		chunks = append(chunks, chunk{d})
	}
	return chunks
}

func (f file) Hash() plumbing.Hash {
	return plumbing.ComputeHash(plumbing.BlobObject, []byte(f.lines.String()))
}
func (file) Mode() filemode.FileMode { return filemode.Regular }
func (file) Path() string            { return "request" }

func (c chunk) Content() string { return c.diff.Text }

func (c chunk) Type() patch.Operation {
	switch c.diff.Type {
	case diffmatchpatch.DiffInsert:
		return patch.Add
	case diffmatchpatch.DiffDelete:
		return patch.Delete
	}
	return patch.Equal
}
