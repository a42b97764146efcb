package trust

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"

	"example.com/git-pncc/objects"
)

// revoked holds the keys of Git's gpg.ssh.revocationFile. That file is either a
// list of public keys or a key revocation list (KRL), OpenSSH's binary format.
type revoked struct {
	path string
	// keys holds the listed keys in wire form. It is nil for a KRL.
	keys map[string]bool
	// answers remembers what ssh-keygen said about each key in a KRL.
	answers sync.Map
}

// Revoke makes s refuse the keys in the file at path. Like Git, it passes over
// a file that does not exist.
func (s *Signers) Revoke(path string) error {
	r, err := readRevoked(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return objects.Refuse(objects.InputUnreadable, "the file %q of gpg.ssh.revocationFile cannot be used: %w",
			path, err).
			Then("make it a readable list of public keys or a KRL, or unset gpg.ssh.revocationFile")
	}
	s.revoked = r
	return nil
}

func readRevoked(path string) (*revoked, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	r := &revoked{path: path}
	if bytes.HasPrefix(data, []byte("SSHKRL\n\x00")) {
		// A list that cannot be asked must stop us here. Later it would only make
		// every record untrusted, and untrusted claims stop nobody.
		if out, err := exec.Command("ssh-keygen", "-Q", "-f", path).CombinedOutput(); err != nil {
			return nil, fmt.Errorf("ssh-keygen cannot read it: %w %q", err, out)
		}
		return r, nil
	}
	r.keys = map[string]bool{}
	for i, line := range strings.Split(string(data), "\n") {
		line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))
		if line == "" || line[0] == '#' {
			continue
		}
		key, err := parseKey(line)
		if err != nil {
			return nil, fmt.Errorf("line %d is not a public key", i+1)
		}
		r.keys[string(plainKey(key).Marshal())] = true
	}
	return r, nil
}

// has reports whether the key is revoked, or the authority that certified it.
func (r *revoked) has(key ssh.PublicKey) bool {
	if r == nil {
		return false
	}
	if r.keys == nil {
		return r.inKRL(key)
	}
	if cert, ok := key.(*ssh.Certificate); ok && r.keys[string(cert.SignatureKey.Marshal())] {
		return true
	}
	return r.keys[string(plainKey(key).Marshal())]
}

// inKRL asks ssh-keygen. A key that it does not clear counts as revoked.
func (r *revoked) inKRL(key ssh.PublicKey) bool {
	line := ssh.MarshalAuthorizedKey(key)
	answer, known := r.answers.Load(string(line))
	if !known {
		query := exec.Command("ssh-keygen", "-Q", "-f", r.path, "/dev/stdin")
		query.Stdin = bytes.NewReader(line)
		answer = query.Run() != nil
		r.answers.Store(string(line), answer)
	}
	return answer == true
}
