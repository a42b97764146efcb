// Package trust makes and checks SSH signatures, and decides from an
// allowed-signers file whose signatures count. It checks in process, and
// starts a program only to sign, so that it never holds a private key.
package trust

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"

	"example.com/git-pncc/objects"
)

// namespace keeps a signature over a commit or a file from passing for one
// over a record, and the reverse.
const namespace = "git-pncc"

// A Signature is known to match its message. Whether its key counts is for
// Signers to say.
type Signature struct {
	key ssh.PublicKey // a plain key or a certificate
}

// Verify checks that armored is a signature over message, in our namespace,
// by the key that it carries. A signature is part of a record's identity, so
// only the armoring that Sign returns is accepted.
func Verify(message, armored []byte) (*Signature, error) {
	sig, err := check(message, armored)
	if err == nil && !bytes.Equal(armored, armor(sig.Marshal())) {
		err = errors.New("it is not encoded as ssh-keygen writes it")
	}
	if err != nil {
		return nil, objects.Refuse(objects.UntrustedReceipt, "the signature is not valid: %w", err).
			Then("git pncc verify")
	}
	return &Signature{key: sig.PublicKey}, nil
}

// Fingerprint returns the signing key's fingerprint as ssh-keygen -l prints it.
func (s *Signature) Fingerprint() string { return ssh.FingerprintSHA256(plainKey(s.key)) }

// Key returns the signing key in base64.
func (s *Signature) Key() string { return base64.StdEncoding.EncodeToString(s.key.Marshal()) }

// Attested stands in for a signature by this key that is gone, on the word of
// someone who checked it. It returns nil for text that Key did not give.
func Attested(key string) *Signature {
	wire, _ := base64.StdEncoding.DecodeString(key) // What is left after an error is no key.
	parsed, err := ssh.ParsePublicKey(wire)
	if err != nil {
		return nil
	}
	if cert, ok := parsed.(*ssh.Certificate); ok && checkIssue(cert) != nil {
		return nil
	}
	return &Signature{key: parsed}
}

// check is Verify for any armoring. Its errors hold no unquoted input.
func check(message, armored []byte) (*sshsig.Signature, error) {
	sig, err := sshsig.Unarmor(armored)
	if err != nil {
		return nil, fmt.Errorf("it cannot be read: %.200q", err.Error())
	}
	if sig.Namespace != namespace {
		return nil, fmt.Errorf("it was made for the namespace %.80q, not %q", sig.Namespace, namespace)
	}
	// The library lets a certificate sign with SHA-1, which OpenSSH does not.
	if format := sig.Signature.Format; format == ssh.KeyAlgoRSA || format == "ssh-dss" {
		return nil, fmt.Errorf("its algorithm %s relies on SHA-1", format)
	}
	if cert, ok := sig.PublicKey.(*ssh.Certificate); ok {
		if err := checkIssue(cert); err != nil {
			return nil, err
		}
	}
	if sshsig.Verify(bytes.NewReader(message), sig, opensshKey{sig.PublicKey}, sig.HashAlgorithm, namespace) != nil {
		return nil, errors.New("it does not match the signed content")
	}
	return sig, nil
}

// armor encodes a signature as ssh-keygen does; the library's lines are shorter.
func armor(blob []byte) []byte {
	const width = 70
	out := []byte("-----BEGIN SSH SIGNATURE-----\n")
	for line := range slices.Chunk(base64.StdEncoding.AppendEncode(nil, blob), width) {
		out = append(append(out, line...), '\n')
	}
	return append(out, "-----END SSH SIGNATURE-----\n"...)
}
