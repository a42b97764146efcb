package cli

import (
	"strings"

	"example.com/git-pncc/replay"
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
	engine := &replay.Engine{Store: c.store}
	session, err := engine.Note(strings.Join(c.args, " "))
	if err != nil {
		return err
	}
	return emit(&c.output, sessionDocument{session}, "")
}
