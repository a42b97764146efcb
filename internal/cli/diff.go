package cli

import (
	"context"
	"strings"

	"example.com/git-pncc/internal/session/compare"
	"example.com/git-pncc/internal/session/history"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

func diffCommand() command {
	return command{
		name: "diff", operands: "REF REF", min: 2, max: 2, action: showDiff,
		summary: "compare two requests and their results",
		about: "Arguments are compared one by one where --record-args kept them, and otherwise by their digest. " +
			"It changes nothing, and exits 0 whether or not the sessions differ.",
		example: "git pncc diff fix-42 fix-43",
	}
}

func showDiff(_ context.Context, out *output, store *refs.Store, args operands) error {
	reader := openViewer(out, store).Reader
	from, _, err := history.Find(reader, args.at(0))
	if err != nil {
		return err
	}
	to, _, err := history.Find(reader, args.at(1))
	if err != nil {
		return err
	}
	comparison, err := compare.Sessions(store, from, to)
	if err != nil {
		return err
	}
	var painted strings.Builder
	s := newScreen()
	colours := map[byte]colour{'-': red, '+': green, '@': cyan}
	for line := range strings.Lines(comparison.Diff) {
		painted.WriteString(s.paint(colours[line[0]], strings.TrimSuffix(line, "\n")) + "\n")
	}
	if err := emit(out, comparison, painted.String()); err != nil {
		return err
	}
	sameness := map[bool]string{true: "the same", false: "not the same"}
	out.say("the requests are %s, and the results are %s",
		sameness[comparison.SameRequest], sameness[comparison.SameResult])
	if a, b := from.Named.Receipt, to.Named.Receipt; a != nil && b != nil && a.Repository.Tree != b.Repository.Tree {
		// A check of uncommitted work names a commit that no repository has.
		if _, absent := store.Repo.Commits([]objects.ID{a.Repository.Head, b.Repository.Head}); absent == nil {
			out.say("to compare their files: git diff %s %s", a.Repository.Head.Short(), b.Repository.Head.Short())
		}
	}
	return nil
}
