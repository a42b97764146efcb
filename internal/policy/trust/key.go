package trust

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/crypto/ssh"
)

// plainKey returns the key that a certificate certifies, or else key itself.
func plainKey(key ssh.PublicKey) ssh.PublicKey {
	if cert, ok := key.(*ssh.Certificate); ok {
		return cert.Key
	}
	return key
}

// An opensshKey verifies as ssh-keygen does where the library differs: it
// refuses bytes after a signature, and it does not ask that a security key was
// touched, which the library takes from the rules for logging in.
type opensshKey struct{ ssh.PublicKey }

func (k opensshKey) Verify(data []byte, sig *ssh.Signature) error {
	key := plainKey(k.PublicKey)
	if key.Type() == ssh.KeyAlgoSKED25519 || key.Type() == ssh.KeyAlgoSKECDSA256 {
		return verifySecurityKey(key, data, sig)
	}
	if len(sig.Rest) > 0 {
		return errors.New("bytes follow the signature")
	}
	return key.Verify(data, sig)
}

// verifySecurityKey checks a FIDO signature: an ordinary one over the
// application, the flags, the counter and the data (OpenSSH's PROTOCOL.u2f).
func verifySecurityKey(key ssh.PublicKey, data []byte, sig *ssh.Signature) error {
	const flagsAndCounterSize = 1 + 4
	holder, ok := key.(ssh.CryptoPublicKey)
	if !ok || sig.Format != key.Type() || len(sig.Rest) != flagsAndCounterSize {
		return errors.New("not a security key's signature")
	}
	inner, err := ssh.NewPublicKey(holder.CryptoPublicKey())
	if err != nil {
		return err
	}
	// The encodings of the two keys differ only in the type's name and in the
	// application, a string with a four-byte length, at the end.
	start := len(inner.Marshal()) - len(inner.Type()) + len(key.Type()) + 4
	application, digest := sha256.Sum256(key.Marshal()[start:]), sha256.Sum256(data)
	return inner.Verify(slices.Concat(application[:], sig.Rest, digest[:]),
		&ssh.Signature{Format: inner.Type(), Blob: sig.Blob})
}

// checkIssue checks that the authority which cert names did sign it.
func checkIssue(cert *ssh.Certificate) error {
	unsigned := *cert
	unsigned.Signature = nil
	body := unsigned.Marshal()
	body = body[:len(body)-4] // the length of the absent signature
	if (opensshKey{cert.SignatureKey}).Verify(body, cert.Signature) != nil {
		return errors.New("its certificate was not signed by the authority that it names")
	}
	return nil
}

// certifiedPrincipal returns the first of cert's principals that allowed
// matches, if cert is a user's and valid at that time. As in ssh-keygen,
// critical options are for logging in and play no part.
func certifiedPrincipal(cert *ssh.Certificate, allowed patternList, at time.Time) (string, error) {
	seconds := uint64(max(at.Unix(), 0))
	switch {
	case cert.CertType != ssh.UserCert:
		return "", errors.New("its certificate is not a user certificate")
	case seconds < cert.ValidAfter:
		return "", fmt.Errorf("its certificate was not yet valid at %s", stamp(at))
	case seconds >= cert.ValidBefore:
		return "", fmt.Errorf("its certificate had expired by %s", stamp(at))
	}
	for _, principal := range cert.ValidPrincipals {
		if principal != "" && allowed.match(principal) {
			return principal, nil
		}
	}
	return "", fmt.Errorf("its certificate names no principal that matches %.80q", allowed)
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
