package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/git-pncc/internal/run/batch"
	"example.com/git-pncc/internal/session/history"
	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
)

type batchDocument struct {
	Name  batch.Name     `json:"name"`
	Tasks []taskDocument `json:"tasks"`
	Total batchTotal     `json:"total"`
}

type taskDocument struct {
	Name       string              `json:"name"`
	State      batch.State         `json:"state"`
	Replayed   bool                `json:"replayed"`
	FinishedAt *objects.Time       `json:"finished_at"`
	Branch     string              `json:"branch"`
	Commit     *objects.ID         `json:"commit"`
	Unchanged  bool                `json:"unchanged"`
	Sessions   []objects.SessionID `json:"sessions"`
	Checks     []batch.Check       `json:"checks"`
	Code       *objects.Code       `json:"code"`
	Message    *string             `json:"message"`
	Next       *string             `json:"next"`
	Salvage    *string             `json:"salvage"`
	Ignored    *string             `json:"ignored"`
	Usage      *objects.Usage      `json:"usage"`
	DurationMS int64               `json:"duration_ms"`
}

// A batchTotal counts the tasks, and sums their sessions as log does.
type batchTotal struct {
	Tasks int `json:"tasks"`
	Done  int `json:"done"`
	history.Sum
}

// reportBatch prints where each task stands, and ends the command with the batch's exit status.
func reportBatch(out *output, name batch.Name, results []batch.Result) error {
	document := batchDocument{Name: name, Tasks: lists.Map(results, describeTask), Total: totalOf(results)}
	plain := batchTable(results, document.Total).render(newScreen()) + remarks(results) + closingRemark(results)
	if out.json {
		out.printErr(plain)
	}
	return emitVerdict(out, document, plain, document.Total.Done == len(results))
}

func totalOf(results []batch.Result) batchTotal {
	total := batchTotal{Tasks: len(results)}
	var sessions []history.Row
	for _, r := range results {
		sessions = append(sessions, r.Sessions...)
		if r.State == batch.Done {
			total.Done++
		}
	}
	total.Sum = history.Total(sessions)
	return total
}

func describeTask(r batch.Result) taskDocument {
	document := taskDocument{
		Name: r.Name, State: r.State, Replayed: r.Replayed, Branch: r.Branch, Commit: null(r.Commit),
		FinishedAt: null(r.FinishedAt), Ignored: null(r.Ignored),
		Unchanged: r.Unchanged, Checks: r.Checks, Salvage: null(r.Salvage),
		DurationMS: history.Total(r.Sessions).DurationMS,
	}
	for _, row := range r.Sessions {
		document.Sessions = append(document.Sessions, row.Session)
		document.Usage = document.Usage.Plus(row.Usage)
	}
	if r.Why != nil {
		document.Code = &r.Why.Code
		document.Message = new(message(r.Why))
		document.Next = null(r.Why.Next)
	}
	return document
}

// taskState gives a task's state, with the code that explains it.
func taskState(r batch.Result) string {
	// The code of a task that is elsewhere says no more than its state.
	if r.Why == nil || r.State == batch.Elsewhere {
		return string(r.State)
	}
	return fmt.Sprintf("%s (%s)", r.State, r.Why.Code)
}

func batchTable(results []batch.Result, total batchTotal) *table {
	t := &table{columns: []column{
		{title: "TASK", most: 40}, {title: "STATE"}, {title: "REPLAYED"},
		{title: "BRANCH", spare: 1}, {title: "CHECKS", most: 30},
		{title: "ATTEMPTS", right: true, spare: 2}, {title: "TIME", right: true, spare: 3},
		{title: "TOKENS", right: true, spare: 4}, {title: "COST", right: true},
	}}
	used := func(s history.Sum, c colour) []cell {
		var took string
		if s.DurationMS > 0 {
			took = briefly(time.Duration(s.DurationMS) * time.Millisecond)
		}
		tokens := thousands(s.InputTokens + s.OutputTokens)
		return []cell{{thousands(s.Sessions), c}, {took, c}, {tokens, c}, {dollars(s.CostMicroUSD), c}}
	}
	for _, r := range results {
		row := []cell{{text: r.Name}, stateCell(r.State), replayedCell(r), branchCell(r), checksCell(r.Checks)}
		t.add(slices.Concat(row, used(history.Total(r.Sessions), ""))...)
	}
	row := []cell{{"(total)", bold}, {fmt.Sprintf("%d of %d done", total.Done, total.Tasks), bold}, {}, {}, {}}
	t.add(slices.Concat(row, used(total.Sum, bold))...)
	return t
}

func stateCell(state batch.State) cell {
	switch state {
	case batch.Done:
		return cell{string(state), green}
	case batch.Failed, batch.CheckFailed:
		return cell{string(state), red}
	}
	return cell{string(state), yellow}
}

// replayedCell gives the day of a result that an earlier call has made.
func replayedCell(r batch.Result) cell {
	if !r.Replayed {
		return cell{}
	}
	return cell{"from " + r.FinishedAt.Time().Local().Format(time.DateOnly), dim}
}

// closingRemark keeps a table of old results from passing for this night's work.
func closingRemark(results []batch.Result) string {
	switch {
	case slices.ContainsFunc(results, func(r batch.Result) bool { return r.Ran }):
		return ""
	case slices.ContainsFunc(results, func(r batch.Result) bool { return r.Replayed }):
		return "\nNothing ran: the results and their costs are from earlier calls. Another --name begins anew.\n"
	}
	return "\nNothing ran.\n"
}

// branchCell names the commit too, if the branch has moved, was deleted or is on another machine.
func branchCell(r batch.Result) cell {
	switch {
	case r.Commit == "":
		return cell{}
	case r.Tip == "":
		return cell{"(none; commit " + r.Commit.Short() + ")", dim}
	case r.Tip != r.Commit:
		return cell{r.Branch + " (not at " + r.Commit.Short() + ")", yellow}
	}
	return cell{text: r.Branch}
}

func checksCell(checks []batch.Check) cell {
	var failed []string
	passed := 0
	for _, check := range checks {
		switch check.Status {
		case objects.Succeeded:
			passed++
		case objects.Failed:
			failed = append(failed, check.Name)
		}
	}
	switch {
	case len(checks) == 0:
		return cell{}
	case len(failed) > 0:
		return cell{"failed: " + strings.Join(failed, ", "), red}
	}
	return cell{text: fmt.Sprintf("%d of %d passed", passed, len(checks))}
}

// remarks explains each task that is not done, or that has work which is not on its branch, or none.
// Tasks with the same explanation share it.
func remarks(results []batch.Result) string {
	var explanations []string
	tasks := map[string][]string{}
	for _, r := range results {
		explanation := explainTask(r)
		if explanation == "" {
			continue
		}
		if tasks[explanation] == nil {
			explanations = append(explanations, explanation)
		}
		tasks[explanation] = append(tasks[explanation], r.Name)
	}
	var out strings.Builder
	for _, explanation := range explanations {
		fmt.Fprintf(&out, "\n%s: %s", text.Line(text.Some(tasks[explanation])), explanation)
	}
	return out.String()
}

func explainTask(r batch.Result) string {
	var lines []string
	var next string
	switch {
	case r.Why != nil:
		lines = []string{fmt.Sprintf("%s: %s", r.Why.Code, r.Why.Cause)}
		for line := range strings.Lines(r.Why.Detail) {
			lines = append(lines, strings.TrimRight(line, "\r\n "))
		}
		next = r.Why.Next
	case r.Unchanged:
		// An agent that lacks the permission to write, or asks a question, exits 0.
		lines = []string{"its command succeeded, but changed nothing that a commit holds"}
		next = fmt.Sprintf("git pncc inspect --output %s shows what it said", r.Sessions[len(r.Sessions)-1].Session)
	case r.Salvage != "":
		lines = []string{"not all of its work is on its branch"}
	case r.SideCommit != "":
		lines = []string{"its command has committed work on another branch or a tag, at " + r.SideCommit.Short()}
		next = "git describe --all --contains " + r.SideCommit.Short() + " names it"
	default:
		return ""
	}
	if r.Salvage != "" {
		lines = append(lines, "its partial work is in "+r.Salvage)
	}
	if r.Ignored != "" {
		lines = append(lines, "the ignored files that it wrote are in "+text.Shell(r.Ignored))
	}
	if next != "" {
		lines = append(lines, "next: "+next)
	}
	return strings.Join(lists.Map(lines, text.Line), "\n  ") + "\n"
}
