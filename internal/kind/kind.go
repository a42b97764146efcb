// Package kind is the one table of how the kinds of request differ. The
// lifecycle and the repair commands ask it, and never compare kinds themselves.
package kind

import "example.com/git-pncc/objects"

// Traits are what holds for every request of one kind.
type Traits struct {
	// Commits is set if the work may change files, which a checkpoint then
	// commits. Such work must never start twice unless someone asks for that.
	Commits bool
	// Repeatable is set if the work has no effects. A session that gave no
	// answer is then simply run again, and one that nobody trusts does no harm.
	Repeatable bool
	// Resumable is set if a session that was held up stays open, and the next
	// request carries it on.
	Resumable bool
}

// Of returns the traits of a kind.
func Of(k objects.Kind) Traits {
	switch k {
	case objects.Run:
		return Traits{Commits: true}
	case objects.Check:
		return Traits{Repeatable: true}
	case objects.Publish:
		return Traits{Resumable: true}
	}
	return Traits{}
}

// StaysLocal reports whether a session of this request is dropped, and not
// entered in the ledger, if it ends without a receipt. That is so for a check
// under a version 2 policy, of which others need only the passes.
func StaysLocal(r *objects.Request) bool { return r != nil && r.Semantics.Files != "" }
