package report

import (
	"strings"

	"example.com/git-pncc/internal/agent/blame"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// A Commit is a commit, and a run or a capture that it may have come from.
type Commit struct {
	ID      objects.ID    `json:"id"`
	Subject string        `json:"subject"`
	Basis   objects.Basis `json:"basis"`
	Origin  Origin        `json:"origin"`
	Run     *Session      `json:"run,omitzero"`
	// Declared is the agent that the commit gives as an author, if the basis is declared.
	Declared string `json:"declared,omitzero"`
}

// An Origin says how a commit is tied to a session.
type Origin string

// The origins of a commit.
const (
	Exact      Origin = "exact"       // the session made this very commit
	SamePatch  Origin = "same patch"  // it made this change, which has since been rebased or reworded
	Squashed   Origin = "squashed"    // it wrote a part of the branch that this commit is a squash of
	NamedOnly  Origin = "named"       // the message names the session, but the change is another
	InQuestion Origin = "in question" // the session may have written this, and so may someone else
	Unproven   Origin = "unproven"    // the message claims a session that has no proven receipt
	NoRun      Origin = "none"        // there is no record, and the message claims none
)

// rowsOf gives a row for each session of a commit, or one row if it has none.
func rowsOf(m *verify.Making) (rows []Commit) {
	commit := Commit{ID: m.ID, Basis: objects.Named, Origin: Unproven}
	commit.Subject, _, _ = strings.Cut(string(m.Message), "\n")
	for _, tie := range m.Ties {
		row := commit
		row.Origin = originOf(tie)
		if tie.Link != verify.LinkUnproven {
			row.Run = new(sessionOf(tie.Session))
		}
		if tie.IsExact() {
			row.Basis = objects.Exact
		}
		rows = append(rows, row)
	}
	if len(rows) > 0 {
		return rows
	}
	declared := blame.Declared(m.Commit)
	commit.Basis, commit.Declared = declared.Basis, declared.Persona.ID
	if !m.Message.HasPersona() {
		commit.Origin = NoRun
	}
	return []Commit{commit}
}

func originOf(tie verify.Tie) Origin {
	switch {
	case tie.Link == verify.LinkUnproven:
		return Unproven
	case tie.Link == verify.LinkNamed && tie.InMessage:
		return NamedOnly
	case !tie.IsExact():
		return InQuestion
	case tie.Link == verify.LinkSquashed:
		return Squashed
	case tie.Link == verify.LinkMade:
		return Exact
	}
	return SamePatch
}
