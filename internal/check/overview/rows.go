package overview

import (
	"fmt"

	"example.com/git-pncc/internal/policy/plan"
	"example.com/git-pncc/verify"
)

// fewMissing is how many members without a result get a row each.
const fewMissing = 5

// Rows returns the checks as a table shows them. The members of a check that have
// passed share a row, and so do those without a result, if they are many.
func Rows(checks []Check) (rows []Check) {
	// What members must have in common to share a row is all but their folder.
	kindOf := func(c Check) Check {
		c.Name, c.Member = plan.Defined(c.Name, c.Member), ""
		return c
	}
	count := map[Check]int{}
	for _, check := range checks {
		count[kindOf(check)]++
	}
	listed := map[Check]bool{}
	for _, check := range checks {
		switch kind := kindOf(check); {
		case check.Member == "" || !sharesRow(kind, count[kind]):
			rows = append(rows, check)
		case !listed[kind]:
			listed[kind] = true
			kind.Name += fmt.Sprintf(" (%d members)", count[kind])
			rows = append(rows, kind)
		}
	}
	return rows
}

func sharesRow(c Check, count int) bool {
	switch worst([]verify.CheckState{c.Head, c.Worktree}) {
	case verify.StatePassed:
		return count > 1
	case verify.StateMissing:
		return count > fewMissing && c.Head != verify.StateRunning && c.Worktree != verify.StateRunning
	}
	return false
}
