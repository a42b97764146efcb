package report

import (
	"example.com/git-pncc/internal/policy/plan"
	"example.com/git-pncc/internal/sys/text"
)

// A checkRow is a table's row for one check, which may be a member's.
type checkRow struct {
	name, member string
	// own has the cells after the name. shared has those of a row for several members,
	// and is nil for a row that must stand alone.
	own, shared row
	// note follows the name.
	note markup
}

// foldMembers gives one row to the members of a check about which it says the same.
func foldMembers(checks []checkRow) (rows []row) {
	type kind struct {
		check string
		cells markup
	}
	kindOf := func(c checkRow) kind {
		return kind{plan.Defined(c.name, c.member), c.note + c.shared.line()}
	}
	count := map[kind]int{}
	for _, c := range checks {
		count[kindOf(c)]++
	}
	listed := map[kind]bool{}
	for _, c := range checks {
		switch k := kindOf(c); {
		case c.member == "" || c.shared == nil || count[k] == 1:
			rows = append(rows, append(row{code(c.name) + c.note}, c.own...))
		case !listed[k]:
			listed[k] = true
			name := code(k.check) + markup(", "+text.Count(count[k], "member")) + c.note
			rows = append(rows, append(row{name}, c.shared...))
		}
	}
	return rows
}

// sharedStamp is stamp for several members, which ended at different times.
func (s *Session) sharedStamp() row { return row{code(s.Receipt.Platform), "", signedBy(s.Signer)} }
