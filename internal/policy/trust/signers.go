package trust

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"example.com/git-pncc/objects"
)

// Signers is an allowed-signers file, as ssh-keygen(1) describes it.
type Signers struct {
	name  string
	byKey map[listing][]*entry // each in file order
	// revoked is nil unless Revoke has read a file.
	revoked *revoked
}

// A listing is a key in wire form, listed as a signer or as an authority.
type listing struct {
	key       string
	authority bool
}

// ParseSigners reads an allowed-signers file; name is for messages. Where
// ssh-keygen would pass over a line that it cannot read, this refuses the file.
func ParseSigners(name string, data []byte) (*Signers, error) {
	s := &Signers{name: name, byKey: map[listing][]*entry{}}
	number := 0
	for line := range strings.Lines(string(data)) {
		number++
		// Files joined with cat have a byte-order mark on later lines too, and
		// it must not turn a line that was commented out into a signer.
		line = strings.TrimPrefix(line, "\ufeff")
		line = strings.TrimRight(line, blanks+"\r\n")
		e, err := parseLine(strings.TrimLeft(line, blanks))
		if err != nil {
			return nil, objects.Refuse(objects.PolicyInvalid, "%s:%d: %w", name, number, err).
				Then(`write the line as PRINCIPAL [OPTIONS] KEY, ` +
					`such as: dev@example.com namespaces="git-pncc" ssh-ed25519 AAAA...`)
		}
		if e != nil {
			e.line = number
			as := listing{string(e.key.Marshal()), e.authority}
			s.byKey[as] = append(s.byKey[as], e)
		}
	}
	return s, nil
}

// Accept returns who made sig, if some line allowed that at the given time.
// The time is the record's own, so that a retired signer's receipts stay valid.
func (s *Signers) Accept(sig *Signature, at time.Time) (principal string, err error) {
	if s.revoked.has(sig.key) {
		return "", objects.Refuse(objects.UntrustedReceipt, "the signing key %s is revoked by gpg.ssh.revocationFile",
			sig.Fingerprint()).
			Then("sign with a key that %s allows and %q does not list", s.name, s.revoked.path)
	}
	why := "is not in " + s.name
	if cert, ok := sig.key.(*ssh.Certificate); ok {
		why = fmt.Sprintf("has a certificate from %s, which is not a cert-authority in %s",
			ssh.FingerprintSHA256(cert.SignatureKey), s.name)
	}
	for _, e := range s.entriesOf(sig.key) {
		principal, err := e.accept(sig.key, at)
		if err == nil {
			return principal, nil
		}
		why = fmt.Sprintf("is not allowed by %s:%d: %v", s.name, e.line, err)
	}
	return "", objects.Refuse(objects.UntrustedReceipt, "the signing key %s %s", sig.Fingerprint(), why).
		Then("sign with a key that %s allows, or have this one added to it", s.name)
}

// entriesOf returns the lines that list a key, or the authority of its certificate.
func (s *Signers) entriesOf(key ssh.PublicKey) []*entry {
	entries := s.byKey[listing{string(key.Marshal()), false}]
	if cert, ok := key.(*ssh.Certificate); ok {
		return slices.Concat(entries, s.byKey[listing{string(cert.SignatureKey.Marshal()), true}])
	}
	return entries
}

// accept applies the line's limits to a key that it lists or vouches for.
func (e *entry) accept(key ssh.PublicKey, at time.Time) (string, error) {
	at = at.Truncate(time.Second)
	switch {
	case !e.namespaces.match(namespace):
		return "", fmt.Errorf("its namespaces %.80q leave out %q", e.namespaces, namespace)
	case !e.validAfter.IsZero() && at.Before(e.validAfter):
		return "", fmt.Errorf("it is valid from %s, and the record is dated %s", stamp(e.validAfter), stamp(at))
	case !e.validBefore.IsZero() && at.After(e.validBefore):
		return "", fmt.Errorf("it was valid until %s, and the record is dated %s", stamp(e.validBefore), stamp(at))
	}
	if cert, ok := key.(*ssh.Certificate); ok && e.authority {
		return certifiedPrincipal(cert, e.principals, at)
	}
	principal, ok := e.principals.first()
	if !ok {
		return "", fmt.Errorf("its principals %.80q name nobody", e.principals)
	}
	return principal, nil
}
