package check

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"example.com/git-pncc/internal/check/checkout"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/internal/sys/cache"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
)

// FailedByChanges is the outcome of a check that has changed its files. A cause
// that says more than that a command failed, such as a time-out, stands.
func FailedByChanges(o session.Outcome) session.Outcome {
	if o.End.Failure == nil || o.End.Failure.Code == objects.CommandFailed {
		o.End.Failure = &objects.Failure{Code: objects.FilesChanged}
		o.End.ExitCode = cmp.Or(o.End.ExitCode, 1)
	}
	return o
}

// A diff is shown up to these limits.
const (
	maxDiffLines = 200
	maxDiffBytes = 32 << 10
)

// describeChanges returns the lines that follow the output of such a check.
func describeChanges(changes checkout.Changes) string {
	var diff headOf
	unread := cmp.Or(changes.Unread, changes.WritePatch(&diff, git.ForReading))
	var report strings.Builder
	report.WriteString("\n")
	lines := strings.Split(strings.TrimSuffix(string(diff), "\n"), "\n")
	for _, line := range lines[:min(len(lines), maxDiffLines)] {
		report.WriteString(withTabs(line) + "\n")
	}
	if len(lines) > maxDiffLines || len(diff) == maxDiffBytes {
		report.WriteString("...\n")
	}
	fmt.Fprintf(&report, "\nThe check changed or deleted %s that it was given:\n", text.Count(len(changes.Paths), "file"))
	report.WriteString("  " + strings.ReplaceAll(text.List(changes.Paths), "\n", "\n  ") + "\n")
	if why := objects.AsRefusal(unread); why != nil {
		fmt.Fprintf(&report, "Git cannot show how: %s\n", text.Line(cmp.Or(why.Detail, why.Cause)))
	}
	return report.String()
}

// withTabs escapes a line of a file, but for its tabs.
func withTabs(line string) string {
	fields := strings.Split(line, "\t")
	for i, field := range fields {
		fields[i] = text.Line(field)
	}
	return strings.Join(fields, "\t")
}

// headOf keeps the start of what is written to it.
type headOf []byte

func (h *headOf) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), maxDiffBytes-len(*h))]...)
	return len(p), nil
}

// keepChanges saves the patches of a check's changes, and returns lines that say so.
// Some of them may be a person's, made while the check ran.
func (w *work) keepChanges(id objects.SessionID, changes checkout.Changes, commands session.Outcome) (lines string) {
	save := func(kind cache.PatchKind, form git.PatchForm) bool {
		write := func(out io.Writer) error { return changes.WritePatch(out, form) }
		return changes.Unread == nil && w.site.Cache.SavePatch(id, kind, write) == nil
	}
	if !save(cache.WholePatch, git.ForApplying) {
		return ""
	}
	w.checkout.Settle()
	lines = fmt.Sprintf("The patch is %s\n", text.Shell(w.site.Cache.PatchPath(id, cache.WholePatch)))
	if commands.End.Failure == nil && save(cache.FixPatch, git.ForFixing) {
		lines += "Let the check only read its files, or change yours in the same way: git pncc check --worktree --fix\n"
	}
	return lines
}
