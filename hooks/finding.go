package hooks

import (
	"errors"

	"example.com/git-pncc/internal/team/gate"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// warning says what was left undone because of err.
func warning(what string, err error) verify.Finding {
	refusal := *objects.AsRefusal(err)
	refusal.Cause = what + ": " + refusal.Cause
	return verify.Finding{Refusal: &refusal}
}

// wayOut gives err another next step if the trusted commit's policy is broken,
// because then no push can pass, not even the fix.
func wayOut(err error, next string) error {
	if _, broken := errors.AsType[*gate.TrustedPolicyError](err); broken {
		return objects.AsRefusal(err).Then("%s", next)
	}
	return err
}
