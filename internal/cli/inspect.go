package cli

import (
	"fmt"
	"strings"

	"example.com/git-pncc/objects"
	"example.com/git-pncc/replay"
	"example.com/git-pncc/verify"
)

func inspectCommand() command {
	return command{
		name: "inspect", alias: "show", operands: "REF", min: 1, max: 1, action: (*call).inspect,
		summary: "show a session's verdict, proofs, receipt and journal",
		about: "REF is a request's id, a session's id or a prefix of it, a receipt's blob, or a commit that names a session.\n" +
			"It changes nothing, and exits 1 only if the evidence is invalid or in conflict.",
		example: "git pncc inspect fix-42",
	}
}

type inspectDocument struct {
	Verdict   verify.Verdict    `json:"verdict"`
	Code      *objects.Code     `json:"code"`
	Session   objects.SessionID `json:"session"`
	Proofs    []verify.Proof    `json:"proofs"`
	ReceiptID *objects.ID       `json:"receipt_id"`
	Receipt   *objects.Receipt  `json:"receipt"`
	Journal   verify.Journal    `json:"journal"`
}

func (c *call) inspect() error {
	target, err := c.reader().Resolve(c.Args().First())
	if err != nil {
		return err
	}
	s := target.Named
	document := inspectDocument{Verdict: target.VerdictOf(s), Session: s.ID, Proofs: s.Proofs(), Receipt: s.Receipt, Journal: s.Journal}
	if s.Receipt != nil {
		document.ReceiptID = &s.Stored.Receipt.ID
	}
	var plain strings.Builder
	fmt.Fprintf(&plain, "session %s\nverdict %s\n", s.ID, document.Verdict)
	if refusal := replay.Explain(target); refusal != nil {
		document.Code = &refusal.Code
	}
	if err := emit(&c.output, document, plain.String()); err != nil || document.Verdict != verify.Invalid && document.Verdict != verify.Conflict {
		return err
	}
	return exitStatus(exitFailed)
}
