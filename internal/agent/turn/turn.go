// Package turn checks what an interactive agent has left at the end of a turn, and
// sends the agent back to work while a required check fails.
package turn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"example.com/git-pncc/internal/agent"
	"example.com/git-pncc/internal/agent/capture"
	"example.com/git-pncc/internal/check"
	"example.com/git-pncc/internal/check/fix"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/session/explain"
	"example.com/git-pncc/internal/session/history"
	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/internal/sys/process"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// maxSentBack is how often one prompt's work is handed back. Neither codex nor
// gemini has a limit of its own.
const maxSentBack = 3

const (
	// tailBytes is how much the agent is given of the output of checks that have no log.
	tailBytes = 16 << 10
	// maxLogs is for how many checks it is given their logs. One edit may fail hundreds of members.
	maxLogs = 8
)

// A Reply is a hook's answer at the end of a turn. All three agents read it alike.
// The zero Reply says nothing.
type Reply struct {
	// Decision is "block" to hand Reason to the agent, which then goes on.
	Decision string `json:"decision,omitzero"`
	Reason   string `json:"reason,omitzero"`
	// SystemMessage is shown to the person.
	SystemMessage string `json:"systemMessage,omitzero"`
}

// A Runner runs or replays checks, and writes what they print to a file.
type Runner func(request check.Request, printed *os.File) ([]check.Result, error)

// Check runs HEAD's required checks on the work tree, if that has changed since the prompt.
// It goes by the files themselves, since a hook may miss what a tool does. A reply may come with an error.
func Check(ctx context.Context, store *refs.Store, event agent.Event, turn capture.Turn, run Runner) (Reply, error) {
	repo := store.Repo
	if event.FromSubagent || repo.Top == "" || capture.InsideRun(repo) || repo.WorktreeStamp() == turn.Before {
		return Reply{}, nil
	}
	printed, err := process.TempFile()
	if err != nil {
		return Reply{}, err
	}
	defer printed.Close()
	var results []check.Result
	request, err := requiredChecks(ctx, store.Repo)
	if err == nil && len(request.Checks) > 0 {
		results, err = run(request, printed)
	}
	if ctx.Err() != nil {
		return Reply{}, nil //nolint:nilerr // The person has stopped the turn.
	}
	var failures []check.Result
	for _, r := range results {
		// A manifest that the agent has broken is the agent's to mend.
		if r.Err != nil && !errors.Is(r.Err, objects.MembersInvalid) {
			err = cmp.Or(err, fmt.Errorf("check %s: %w", r.Name, r.Err))
		} else if !r.Met() {
			failures = append(failures, r)
		}
	}
	switch names := namesOf(failures); {
	case len(failures) > 0 && turn.SentBack >= maxSentBack:
		const said = "git pncc: after %d tries these checks still fail: %s. " +
			"git pncc check --worktree --policy HEAD shows why."
		return Reply{SystemMessage: fmt.Sprintf(said, maxSentBack, text.Some(names))}, nil
	case len(failures) > 0:
		// The count comes first, since without it nothing would end the loop.
		if err := capture.SendBack(store, event); err != nil {
			return Reply{SystemMessage: "git pncc: these checks fail: " + strings.Join(names, ", ") + "."}, err
		}
		return Reply{Decision: "block", Reason: feedback(store.Repo, failures, printed)}, nil
	case err != nil:
		// The agent cannot mend this, and the person must not take it for a pass.
		return Reply{SystemMessage: "git pncc: the checks could not run. git pncc doctor shows why."}, err
	}
	return Reply{}, nil
}

func namesOf(results []check.Result) []string {
	return lists.Map(results, func(r check.Result) string { return r.Name })
}

// requiredChecks is "check --worktree --policy HEAD" for the checks that the gate requires.
func requiredChecks(ctx context.Context, repo *git.Repo) (request check.Request, err error) {
	head, err := repo.Head()
	if err != nil {
		return request, err
	}
	if request.Policy, err = verify.LoadPolicy(repo, head); err != nil {
		return request, err
	}
	request.Checks, err = request.Policy.Checks(request.Policy.Rules.Require)
	if err != nil || len(request.Checks) == 0 {
		return request, err
	}
	snapshot, err := repo.SnapshotWorktree(ctx)
	request.Commit = snapshot.Commit
	request.AskRemotes = true
	request.Uncommitted = snapshot.Commit.ID != head.ID
	return request, err
}

// feedback tells the agent what failed, with the end of each log.
func feedback(repo *git.Repo, failures []check.Result, printed *os.File) string {
	var out strings.Builder
	out.WriteString("The files as you left them do not pass this project's required checks. Make them pass.\n")
	lacksLog := false
	for _, r := range failures[:min(len(failures), maxLogs)] {
		if refusal := objects.AsRefusal(r.Err); refusal != nil {
			fmt.Fprintf(&out, "\n--- The check %q cannot run: %s; %s.\n", r.Name, refusal.Cause, refusal.Next)
			continue
		}
		fmt.Fprintf(&out, "\n--- The check %q: %s.", r.Name, explain.Outcome(r.Status, r.ExitCode, r.Error))
		if r.Unseen != "" {
			fmt.Fprintf(&out, " It %s.", r.Unseen)
		}
		if fix.PatchOf(repo, r) != "" {
			out.WriteString(" git pncc check --worktree --policy HEAD --fix NAME takes its changes.")
		}
		if end, _, err := history.OutputEnd(repo, r.Session); err == nil {
			fmt.Fprintf(&out, " Its output ends with:\n%s", end)
		} else {
			lacksLog = true
		}
	}
	if len(failures) > maxLogs {
		fmt.Fprintf(&out, "\n--- These fail too: %s.\n", text.Some(namesOf(failures[maxLogs:])))
	}
	end, _ := process.ReadEnd(printed, tailBytes) // Without it, the checks' names must do.
	if lacksLog && len(end) > 0 {
		fmt.Fprintf(&out, "\n--- The output of the checks ends with:\n%s", end)
	}
	out.WriteString("\nTo run one again: git pncc check --worktree --policy HEAD --retry NAME\n")
	// An agent refuses a reply that is not UTF-8.
	return strings.ToValidUTF8(out.String(), "\ufffd")
}
