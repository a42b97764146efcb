package trust

import (
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"example.com/git-pncc/objects"
)

// AcceptAs returns nil if some line allowed sig at that time in the name of one
// of the principals. It answers as "ssh-keygen -Y verify -I PRINCIPAL" does.
func (s *Signers) AcceptAs(principals []string, sig *Signature, at time.Time) error {
	if _, err := s.Accept(sig, at); err != nil {
		return err
	}
	for _, e := range s.entriesOf(sig.key) {
		if _, err := e.accept(sig.key, at); err != nil {
			continue
		}
		if slices.ContainsFunc(principals, func(principal string) bool { return e.allowsName(sig.key, principal) }) {
			return nil
		}
	}
	wanted := strings.Join(principals, " or ")
	return objects.Refuse(objects.UntrustedReceipt, "the signing key %s does not belong to %.200s in %s",
		sig.Fingerprint(), wanted, s.name).
		Then("ask %.200s to do this", wanted)
}

// allowsName reports whether the line lets key sign under that name. Where the
// line lists an authority, the key's certificate must have the name too.
func (e *entry) allowsName(key ssh.PublicKey, principal string) bool {
	if cert, ok := key.(*ssh.Certificate); ok && e.authority && !slices.Contains(cert.ValidPrincipals, principal) {
		return false
	}
	return e.principals.match(principal)
}

// Lists reports whether some line has a key or an authority for the principal.
func (s *Signers) Lists(principal string) bool {
	return s.hasLine(func(e *entry) bool { return e.principals.match(principal) })
}

// CanStillSign reports whether some line lets the principal sign a record now or later.
func (s *Signers) CanStillSign(principal string, now time.Time) bool {
	return s.hasLine(func(e *entry) bool {
		isRetired := !e.validBefore.IsZero() && now.After(e.validBefore)
		return e.principals.match(principal) && e.namespaces.match(namespace) && !isRetired
	})
}

func (s *Signers) hasLine(matches func(*entry) bool) bool {
	for _, entries := range s.byKey {
		if slices.ContainsFunc(entries, matches) {
			return true
		}
	}
	return false
}
