package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"example.com/git-pncc/internal/run/repair"
	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/internal/team/prune"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

type pruneOptions struct {
	request         repair.Pruning
	olderThan       time.Duration
	olderThanOrigin origin
	again           bool
	engine          engineOptions
}

func pruneCommand() command {
	o := new(pruneOptions)
	return command{
		name: "prune", operands: "[REF]", max: 1, traps: true, action: o.run,
		summary: "take old checks, or one session, out of the ledger for good",
		about: "It starts the refs concerned anew, without history, and other clones follow by themselves. " +
			"Only someone who could approve may prune. " +
			"If REF is the record of a prune, that prune is signed again, with the new reason.\n" +
			"Upgrade every clone first: an older one's sync --repair pushes it all back.",
		example: "git pncc prune --older-than 180d --remote origin",
		flags: []*option{
			durationFlag(&o.olderThan, "older-than",
				"take the checks older than `AGE`, other than the passes of branches and tags").
				originIn(&o.olderThanOrigin),
			boolFlag(&o.again, "again", "take only what was pruned before, and has come back or is on another remote"),
			reasonFlag(&o.request.Reason),
			boolFlag(&o.request.DryRun, "dry-run", "show what would go, and take nothing"),
			o.engine.remoteFlag("prune `REMOTE` first, and then this clone"),
			o.engine.who.humanFlag(),
		},
	}
}

func (o *pruneOptions) run(ctx context.Context, out *output, store *refs.Store, args operands) error {
	request := o.request
	request.Ref = args.at(0)
	request.Progress = out.progress
	byAge := o.olderThanOrigin != notGiven
	ways := slices.DeleteFunc([]bool{request.Ref != "", byAge, o.again}, func(given bool) bool { return !given })
	if len(ways) != 1 {
		return usage("give one of REF, --older-than and --again")
	}
	if byAge {
		request.Before = time.Now().Add(-o.olderThan)
		request.Reason = cmp.Or(request.Reason, "checks from before "+request.Before.UTC().Format(time.DateOnly))
	}
	engine, err := newEngine(out, store, o.engine)
	if err != nil {
		return err
	}
	pruned, err := repair.Prune(ctx, engine.Host(), engine.Remote, request)
	if err != nil {
		if len(pruned.Shards) > 0 {
			out.say("pruned %s so far; repeating the command does the rest", howMuch(pruned))
		}
		return err
	}
	var remote string
	if engine.Remote != nil {
		remote = engine.Remote.Name
	}
	document := pruneDocument{
		DryRun: request.DryRun, Remote: null(remote), Sessions: pruned.Sessions, Shards: len(pruned.Shards),
		forgetDocument: forgetDocument{pruned.Here, pruned.Remote},
		Commits:        lists.Map(pruned.Quotes, func(q repair.Quote) objects.ID { return q.Commit }),
	}
	if err := emit(out, document, prunedList(pruned, request.Ref != "")); err != nil {
		return err
	}
	closePrune(out, pruned, request.DryRun, remote)
	return nil
}

type pruneDocument struct {
	DryRun   bool          `json:"dry_run"`
	Remote   *string       `json:"remote"`
	Sessions []prune.Taken `json:"sessions"`
	Shards   int           `json:"shards"`
	forgetDocument
	Commits []objects.ID `json:"commits"`
}

// prunedList has a line for each session and side ref that was named, or else one
// for each check.
func prunedList(pruned repair.Pruned, byName bool) string {
	var list strings.Builder
	sessions := map[string]int{}
	for _, s := range pruned.Sessions {
		if byName {
			fmt.Fprintln(&list, s.Kind, s.Session)
		} else {
			check, _, _ := strings.Cut(s.Check, ":") // A workspace has too many members to list.
			sessions[check]++
		}
	}
	for _, check := range slices.Sorted(maps.Keys(sessions)) {
		fmt.Fprintf(&list, "check %s: %s\n", text.Line(check), text.Count(sessions[check], "record"))
	}
	for _, ref := range lists.Set(slices.Concat(pruned.Here, pruned.Remote)) {
		fmt.Fprintln(&list, ref)
	}
	return list.String()
}

func howMuch(pruned repair.Pruned) string {
	shards := text.Count(len(pruned.Shards), "ref") + " of the ledger"
	if len(pruned.Sessions) == 0 {
		return "what was pruned before from " + shards
	}
	return text.Count(len(pruned.Sessions), "record") + " from " + shards
}

// closePrune says what went, and what is still to be done.
func closePrune(out *output, pruned repair.Pruned, dryRun bool, remote string) {
	warnOfQuotes(out, pruned.Quotes)
	if len(pruned.Shards) == 0 {
		out.say("nothing to prune")
		return
	}
	if pruned.Elsewhere {
		out.say("this clone has shared these refs under another address too; " +
			"for each other remote: git pncc prune --again --remote REMOTE")
	}
	where, collector := "here", "you run"
	if remote != "" {
		where, collector = "on "+remote+" and here", "the server runs"
		out.say("every clone must be upgraded: with an older git-pncc, sync --repair pushes back what was pruned")
	}
	if dryRun {
		out.say("would prune %s, %s", howMuch(pruned), where)
	} else {
		out.say("pruned %s, %s; the bytes stay until %s git gc --prune=now", howMuch(pruned), where, collector)
	}
}

// warnOfQuotes names each commit that keeps a pruned session's text, and the refs that keep the commit.
func warnOfQuotes(out *output, quotes []repair.Quote) {
	for _, quote := range quotes {
		holds := "names the pruned session, so it may hold its"
		if quote.IsCertain {
			holds = "still holds the session's"
		}
		out.notices().Warnf("commit %s %s title or id, and a prune rewrites no commit", quote.Commit.Short(), holds)
		for _, ref := range quote.Here {
			out.say("  it is in %s here%s", ref, howToDelete(ref, ""))
		}
		for _, ref := range quote.Remote {
			out.say("  it is in %s on the remote%s", ref, howToDelete(ref, " --remote REMOTE"))
		}
	}
}

// howToDelete is for a side ref, which no rewriting of branches changes.
func howToDelete(ref, flags string) string {
	if session := objects.SessionID(path.Base(ref)); strings.HasPrefix(ref, "refs/pncc/") && session.Valid() {
		return "; git pncc forget " + string(session) + flags + " deletes that, with any work that only it has"
	}
	return ""
}
