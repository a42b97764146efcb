package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/replay"
)

// summarize says what ran, and what replaying saved.
func summarize(out *output, results []replay.CheckResult) {
	var ran, replayed int
	var saved time.Duration
	var moments []time.Time
	var failed []string
	hasMembers := false
	for _, r := range results {
		hasMembers = hasMembers || r.Member != ""
		if r.Err == nil && r.Status == objects.Failed && r.Error.Code != objects.Cancelled {
			failed = append(failed, r.Name)
		}
		switch {
		case r.Replayed:
			replayed++
			saved += r.Receipt.FinishedAt.Time().Sub(r.Receipt.StartedAt.Time())
		case r.Err == nil && r.Status != objects.Skipped:
			ran++
			moments = append(moments, r.Started, r.Started.Add(r.Took))
		}
	}
	var parts []string
	if ran > 0 {
		took := slices.MaxFunc(moments, time.Time.Compare).Sub(slices.MinFunc(moments, time.Time.Compare))
		parts = append(parts, fmt.Sprintf("%d ran in %s", ran, briefly(took)))
	}
	if replayed > 0 {
		parts = append(parts, fmt.Sprintf("%d replayed, %s saved", replayed, briefly(saved)))
	}
	if len(parts) > 0 {
		out.say("%s: %s", text.Count(len(results), "check"), strings.Join(parts, ", "))
	}
	// Among the members of a workspace, their own lines may have left the screen.
	if hasMembers && len(failed) > 0 {
		out.say("%d failed: %s", len(failed), text.Some(failed))
	}
}

// nameFailedCommits ends a range with the commits that did not pass, whose lines
// may have left the screen.
func nameFailedCommits(out *output, rows []resultDocument) {
	var failed []string
	for _, row := range rows {
		if row.ExitCode != 0 {
			failed = append(failed, row.Commit.Short())
		}
	}
	failed = slices.Compact(failed)
	if len(failed) > 0 {
		out.say("%s did not pass: %s", text.Count(len(failed), "commit"), strings.Join(failed, " "))
	}
}

// warnOfUncommitted says so if the user's edits are no part of what was checked.
func warnOfUncommitted(ctx context.Context, out *output, repo *git.Repo) {
	if repo.Top == "" || ctx.Err() != nil {
		return
	}
	status, _ := repo.Status() // The checks' results stand without it.
	if n := len(status.Changed) + len(status.Hidden); n > 0 {
		out.say("this was HEAD: uncommitted changes to %s were not checked; git pncc check --worktree checks them",
			text.Count(n, "path"))
	}
}

// finishChecks prints the rows' JSON if that was asked for, and ends the command with their status.
func finishChecks(ctx context.Context, out *output, rows []resultDocument) error {
	status := checksStatus(rows)
	if emit(out, struct {
		Checks []resultDocument `json:"checks"`
	}{rows}, "") != nil && status == 0 {
		return out.outputLost()
	}
	if signal := context.Cause(ctx); status == 0 && signal != nil {
		_, status = out.refusal(signal) // Some checks may never have started.
	}
	return exitStatus(status)
}

// checksStatus is the exit status of the first check that did not pass. One that
// was cancelled counts last, because another's failure may be the reason.
func checksStatus(rows []resultDocument) int {
	var failed, cancelled int
	for _, row := range rows {
		if row.Code != nil && *row.Code == objects.Cancelled {
			cancelled = cmp.Or(cancelled, row.ExitCode)
		} else {
			failed = cmp.Or(failed, row.ExitCode)
		}
	}
	return cmp.Or(failed, cancelled)
}
