package check

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"example.com/git-pncc/internal/check/checkout"
	"example.com/git-pncc/internal/check/saved"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/internal/sys/cache"
	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
)

// failedByChanges is the outcome of a check that has changed its files. A cause
// that says more than that a command failed, such as a time-out, stands.
func failedByChanges(o session.Outcome) session.Outcome {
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

// showChanges adds the diff to the check's output.
func (c Commands) showChanges(changes checkout.Changes) {
	var diff headOf
	unread := cmp.Or(changes.Unread, changes.WritePatch(&diff, git.ForReading))
	var shown strings.Builder
	lines := slices.Collect(strings.Lines(string(diff)))
	for _, line := range lines[:min(len(lines), maxDiffLines)] {
		shown.WriteString(withTabs(strings.TrimSuffix(line, "\n")) + "\n")
	}
	if len(lines) > maxDiffLines || len(diff) == maxDiffBytes {
		shown.WriteString("...\n")
	}
	c.print(shown.String())
	c.remark(fmt.Sprintf("the check changed or deleted what it was given: %s\n", text.Line(text.Some(changes.Paths))))
	if why := objects.AsRefusal(unread); why != nil {
		c.remark(fmt.Sprintf("Git cannot show how: %s\n", text.Line(cmp.Or(why.Detail, why.Cause))))
	}
}

// withTabs escapes a line of a file, but for its tabs.
func withTabs(line string) string {
	return strings.Join(lists.Map(strings.Split(line, "\t"), text.Line), "\t")
}

// headOf keeps the start of what is written to it.
type headOf []byte

func (h *headOf) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), maxDiffBytes-len(*h))]...)
	return len(p), nil
}

// keepChanges saves the patch outside the cache, if the check has a session of its own.
// Some of the changes may be a person's, made while it ran.
func (c Commands) keepChanges(dir cache.Dir, co *checkout.Checkout, changes checkout.Changes, ran session.Outcome) {
	if c.session == nil || c.session.Journal.Request.Kind != objects.Check || changes.Unread != nil {
		return
	}
	whole := func(out io.Writer) error { return changes.WritePatch(out, git.ForApplying) }
	if patch, err := saved.Patch(c.host.Store.Repo.CommonDir, whole); err == nil {
		co.Settle()
		c.remark("the patch is " + text.Shell(patch) + "\n")
	}
	if ran.End.Failure == nil {
		fix := func(out io.Writer) error { return changes.WritePatch(out, git.ForFixing) }
		_ = dir.SaveFix(c.session.ID, fix) // Without it, --fix says that the diff is gone.
	}
}
