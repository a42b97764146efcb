package policy

import (
	"errors"
	"strconv"

	"example.com/git-pncc/objects"
)

// A Version is the value of a policy's "version" key.
type Version int

const (
	// Unversioned is a policy without the key, as the first release reads it.
	Unversioned Version = 0
	// Version2 runs checks in checkouts of their own, and stores them in format 2.
	Version2 Version = 2
)

// readVersion takes nil for a policy without the key.
func readVersion(n *node) (Version, error) {
	if n == nil {
		return Unversioned, nil
	}
	const advice = "write version = 2, or remove the line to keep the first release's rules"
	if n.kind != numberKind {
		return 0, n.wrongKind(numberKind).Then(advice)
	}
	// For a number out of range, ParseInt returns the nearest one that is in range.
	number, err := strconv.ParseInt(n.text, 0, 32)
	if errors.Is(err, strconv.ErrSyntax) || Version(number) < Version2 {
		// The first release refuses the key, so "version = 1" would lock it out.
		return 0, n.at.refuse("there is no policy version %s", quote(n.text)).Then(advice)
	}
	if Version(number) > Version2 {
		return 0, objects.Refuse(objects.FormatTooNew, "%s: the policy has version %.20s, and this git-pncc reads up to version %d", n.at, n.text, Version2).
			Then("upgrade git-pncc")
	}
	return Version2, nil
}
