package history

import (
	"example.com/git-pncc/verify"
)

// NeedsPerson reports whether an open session stays in the way until someone acts.
func NeedsPerson(t verify.Target) bool {
	switch t.VerdictOf(t.Named) {
	case verify.Invalid:
		return true
	case verify.Active, verify.Abandoned, verify.Revoked, verify.Pruned:
		return false
	}
	return !t.Superseded(t.Named) && !t.Named.Kind().Repeatable()
}
