package cli

import (
	"context"
	"strings"

	"example.com/git-pncc/internal/session/journal"
	"example.com/git-pncc/internal/session/lease"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

func noteCommand() command {
	return command{
		name: "note", operands: "TEXT...", min: 1, max: unlimited, emptyOperands: true, action: addNote,
		summary: "add a note to the journal, from inside a running command",
		about:   "A note is durable at once, and as permanent as a commit message.",
		example: `git pncc note "migrated 3 of 7 tables"`,
	}
}

func addNote(ctx context.Context, out *output, store *refs.Store, args operands) error {
	enclosing := lease.In(store.Repo).Enclosing()
	if len(enclosing) == 0 {
		return objects.Refuse(objects.WrongState, "no running session of this repository has started this command").
			Then("call git pncc note from inside a command under git pncc run")
	}
	session := enclosing[len(enclosing)-1]
	if err := journal.Note(ctx, store, session, strings.Join(args, " ")); err != nil {
		return err
	}
	return emit(out, sessionDocument{session}, "")
}
