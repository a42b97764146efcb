package cli

import (
	"strings"

	"example.com/git-pncc/internal/session/journal"
	"example.com/git-pncc/internal/session/lease"
	"example.com/git-pncc/objects"
)

func noteCommand() command {
	return command{
		name: "note", operands: "TEXT...", min: 1, max: unlimited, emptyOperands: true, action: (*call).note,
		summary: "add a note to the journal, from inside a running command",
		about:   "A note is durable at once, and as permanent as a commit message.",
		example: `git pncc note "migrated 3 of 7 tables"`,
	}
}

func (c *call) note() error {
	enclosing := lease.In(c.repo).Enclosing()
	if len(enclosing) == 0 {
		return objects.Refuse(objects.WrongState, "no running session of this repository has started this command").
			Then("call git pncc note from inside a command under git pncc run")
	}
	session := enclosing[len(enclosing)-1]
	if err := journal.Note(c.store, session, strings.Join(c.args, " ")); err != nil {
		return err
	}
	return emit(&c.output, sessionDocument{session}, "")
}
