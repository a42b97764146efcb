package trust

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/crypto/ssh"

	"example.com/git-pncc/objects"
)

// LineFor returns the line that allows the key of sig to sign as principal. It
// refuses a key that the file has already, since a second line would undo the
// limits that someone put on the first.
func (s *Signers) LineFor(principal string, sig *Signature) (string, error) {
	if entries := s.entriesOf(sig.key); len(entries) > 0 {
		return "", objects.Refuse(objects.UntrustedReceipt,
			"%s:%d lists the key %s, but does not let it sign receipts today",
			s.name, entries[0].line, sig.Fingerprint()).
			Then("use another key, or change that line")
	}
	special := func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) || strings.ContainsRune(`"#,*?!`, r) }
	if principal == "" || strings.ContainsFunc(principal, special) {
		return "", objects.Refuse(objects.BadUsage, "%q cannot be your name in %s", principal, s.name).
			Then("git config user.email ADDRESS")
	}
	return fmt.Sprintf("%s namespaces=%q %s", principal, namespace, ssh.MarshalAuthorizedKey(sig.key)), nil
}
