package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/git-pncc/internal/check/overview"
	"example.com/git-pncc/internal/run/batch"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

func statusCommand() command {
	return command{
		name: "status", traps: true, action: showStatus,
		summary: "show where the checks stand, and what needs you",
		about: "It shows each check for HEAD and, if that differs, for the work tree; " +
			"any run or task of a batch that needs a person; and whether receipts wait to be pushed.\n" +
			"It runs nothing, writes nothing and asks no remote. It exits 0 whatever it finds.",
		example: "git pncc status",
	}
}

func showStatus(ctx context.Context, out *output, store *refs.Store, _ operands) error {
	o := overview.Read(ctx, store)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	for _, fault := range o.Faults {
		out.explain("warning:", fault)
	}
	tasks, err := batch.Waiting(store)
	if err != nil {
		out.explain("warning:", objects.AsRefusal(err))
	}
	s := newScreen()
	parts := []string{renderChecks(o, s), renderOpen(o.Open, s), renderTasks(tasks, s)}
	remote, unpushed := countUnpushed(out, store, o.Shards)
	if unpushed > 0 {
		parts = append(parts, "Some receipts are not on "+text.Line(remote)+" yet.\n"+renderNext("git pncc push", s))
	}
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	return emit(out, struct {
		Checks   []overview.Check    `json:"checks"`
		Open     []overview.Open     `json:"open"`
		Tasks    []batch.WaitingTask `json:"tasks"`
		Unpushed int                 `json:"unpushed"`
	}{o.Checks, o.Open, tasks, unpushed}, strings.Join(parts, "\n"))
}

// countUnpushed counts the shards that the remote lacked when we last heard from it.
func countUnpushed(out *output, store *refs.Store, shards refs.Shards) (name string, count int) {
	if len(shards) == 0 || !hasRemote(store.Repo) {
		return "", 0
	}
	remote, err := openRemote(out, store, "")
	if err != nil {
		out.explain("warning:", objects.AsRefusal(err))
		return "", 0
	}
	for shard := range shards {
		if !remote.Holds(shard) {
			count++
		}
	}
	return remote.Name, count
}

func renderChecks(o *overview.Overview, s screen) string {
	if len(o.Checks) == 0 && len(o.Faults) > 0 {
		return ""
	}
	if len(o.Checks) == 0 {
		return "No check is defined.\n" + renderNext("git pncc init", s)
	}
	colours := map[verify.CheckState]colour{
		verify.StatePassed: green, verify.StateFailed: red, verify.StateRunning: cyan, verify.StateMissing: yellow,
	}
	t := &table{columns: []column{{title: "CHECK"}, {title: "HEAD"}, {title: "WORK TREE"}, {title: "GATE"}}}
	for _, check := range overview.Rows(o.Checks) {
		var head, worktree, gate cell
		if o.Head != "" {
			head = cell{string(check.Head), colours[check.Head]}
		}
		if o.Differs {
			worktree = cell{string(check.Worktree), colours[check.Worktree]}
		}
		if check.Required {
			gate.text = "required"
		}
		t.add(cell{text: check.Name}, head, worktree, gate)
	}
	return t.render(s) + renderNext(checksAdvice(o), s)
}

// checksAdvice is about the work tree, since that is what the user will commit.
func checksAdvice(o *overview.Overview) string {
	command := "git pncc check"
	if o.Differs {
		command += " --worktree"
	}
	advice := ""
	for _, check := range o.Checks {
		if check.Runnable && check.Worktree == verify.StateFailed {
			return command + " " + text.Shell(check.Name) + ", which shows the failure"
		}
		if check.Runnable && check.Worktree == verify.StateMissing {
			advice = command
		}
	}
	return advice
}

// maxOpenShown keeps the status to one screen.
const maxOpenShown = 5

func renderOpen(open []overview.Open, s screen) string {
	var out strings.Builder
	for _, session := range open[:min(len(open), maxOpenShown)] {
		name := strings.ToUpper(session.Label[:1]) + text.Line(session.Label[1:])
		if session.Request != "" {
			name += fmt.Sprintf(" of %q", session.Request)
		}
		fmt.Fprintf(&out, "%s is %s.\n%s", name, s.paint(yellow, string(session.Verdict)), renderNext(session.Next, s))
	}
	if more := len(open) - maxOpenShown; more > 0 {
		fmt.Fprintf(&out, "And %d more, which git pncc doctor lists.\n", more)
	}
	return out.String()
}

func renderTasks(tasks []batch.WaitingTask, s screen) string {
	var out strings.Builder
	for _, task := range tasks[:min(len(tasks), maxOpenShown)] {
		fmt.Fprintf(&out, "Task %q of a batch: %s (%s).\n%s",
			task.ID, s.paint(red, string(task.State)), text.Line(string(task.Code)), renderNext(task.Next, s))
	}
	if more := len(tasks) - maxOpenShown; more > 0 {
		fmt.Fprintf(&out, "And %d more, which git pncc status --json lists.\n", more)
	}
	return out.String()
}

func renderNext(advice string, s screen) string {
	if advice == "" {
		return ""
	}
	return s.paint(bold, "next: "+text.Line(advice)) + "\n"
}
