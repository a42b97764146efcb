package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"

	"example.com/git-pncc/internal/agent"
	"example.com/git-pncc/internal/agent/capture"
	"example.com/git-pncc/internal/policy/settings"
	"example.com/git-pncc/internal/session/explain"
	"example.com/git-pncc/internal/sys/process"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/replay"
	"example.com/git-pncc/verify"
)

// maxSentBack is how often one prompt's work is handed back. Neither codex nor
// gemini has a limit of its own.
const maxSentBack = 3

// A turnReply is a hook's answer at the end of a turn. All three agents read it alike.
type turnReply struct {
	// Decision is "block" to hand Reason to the agent, which then goes on.
	Decision string `json:"decision,omitzero"`
	Reason   string `json:"reason,omitzero"`
	// SystemMessage is shown to the person.
	SystemMessage string `json:"systemMessage,omitzero"`
}

// checkTurn runs HEAD's required checks on the work tree, and sends the agent back if one fails.
func (c *call) checkTurn(event agent.Event, turn capture.Turn) error {
	printed, err := process.TempFile()
	if err != nil {
		return err
	}
	defer printed.Close()
	results, err := c.checkWorktreeInto(printed)
	if c.ctx.Err() != nil {
		return nil // The person has stopped the turn.
	}
	var failures []replay.CheckResult
	var names []string
	for _, r := range results {
		if r.Err != nil {
			err = cmp.Or(err, fmt.Errorf("check %s: %w", r.Name, r.Err))
		} else if !r.Met() {
			failures = append(failures, r)
			names = append(names, r.Name)
		}
	}
	c.json = true
	switch {
	case len(failures) > 0 && turn.SentBack >= maxSentBack:
		said := fmt.Sprintf("git pncc: after %d tries these checks still fail: %s. git pncc check --worktree --policy HEAD shows why.",
			maxSentBack, strings.Join(names, ", "))
		return emit(&c.output, turnReply{SystemMessage: said}, "")
	case len(failures) > 0:
		// The count comes first, since without it nothing would end the loop.
		if err := capture.SendBack(c.store, event); err != nil {
			return err
		}
		return emit(&c.output, turnReply{Decision: "block", Reason: c.feedback(failures, printed)}, "")
	case err != nil:
		// The agent cannot mend this, and the person must not take it for a pass.
		_ = emit(&c.output, turnReply{SystemMessage: "git pncc: the checks could not run. git pncc doctor shows why."}, "")
	}
	return err
}

// checkWorktreeInto is "check --worktree --policy HEAD" for the required checks.
// Their output goes to a file, because stdout belongs to the agent.
func (c *call) checkWorktreeInto(printed *os.File) ([]replay.CheckResult, error) {
	head, err := c.repo.Head()
	if err != nil {
		return nil, err
	}
	rules, err := verify.LoadPolicy(c.repo, head)
	if err != nil {
		return nil, err
	}
	required, err := rules.Checks(rules.Rules.Require)
	if err != nil || len(required) == 0 {
		return nil, err
	}
	c.ctx = process.Trap()
	snapshot, err := c.repo.SnapshotWorktree(c.ctx)
	if err != nil {
		return nil, err
	}
	engine, err := c.engine(engineOptions{})
	if err != nil {
		return nil, err
	}
	engine.Stdout = printed
	engine.Stderr = printed
	engine.Notice = func(string) {}
	engine.Crew.Started = nil
	engine.Crew.Ended = func(r replay.CheckResult, output io.Reader) {
		if output != nil && !r.Met() {
			_, _ = io.Copy(printed, output) // It is needed only where no log is kept.
		}
	}
	request := replay.Checks{Policy: rules, Checks: required, Commit: snapshot.Commit, Uncommitted: snapshot.Commit.ID != head.ID}
	return engine.Checks(c.ctx, request), nil
}

// feedback tells the agent what failed, with the end of each log.
func (c *call) feedback(failures []replay.CheckResult, printed *os.File) string {
	var out strings.Builder
	out.WriteString("The files as you left them do not pass this project's required checks. Make them pass.\n")
	lacksLog := false
	for _, r := range failures {
		fmt.Fprintf(&out, "\n--- The check %q: %s.", r.Name, explain.Outcome(r.Status, r.ExitCode, r.Error))
		if end, err := c.logEnd(r.Session); err == nil {
			fmt.Fprintf(&out, " Its output ends with:\n%s", end)
		} else {
			lacksLog = true
		}
	}
	end, _ := process.ReadEnd(printed, tailBytes) // Without it, the checks' names must do.
	if lacksLog && len(end) > 0 {
		fmt.Fprintf(&out, "\n--- The output of the checks ends with:\n%s", end)
	}
	out.WriteString("\nTo run one again: git pncc check --worktree --policy HEAD --retry NAME\n")
	// An agent refuses a reply that is not UTF-8.
	return strings.ToValidUTF8(out.String(), "\ufffd")
}

func (c *call) logEnd(id objects.SessionID) ([]byte, error) {
	dir, err := settings.Cache(c.repo)
	if err != nil {
		return nil, err
	}
	end, _, err := dir.Tail(id, tailLines, tailBytes)
	return end, err
}
