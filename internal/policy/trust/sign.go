package trust

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"

	"example.com/git-pncc/objects"
)

// TrialMessage means nothing. Signing it shows whether a key works, and what a
// policy makes of that key.
const TrialMessage = "git pncc: trial signature\n"

// A Signer signs as Git does when gpg.format is ssh.
type Signer struct {
	// Key is Git's user.signingKey: the path of a private key, or a public key
	// whose private half an agent holds, as a path, "key::..." or "ssh-...".
	Key string
	// KeyCommand is Git's gpg.ssh.defaultKeyCommand. It is asked if there is no Key.
	KeyCommand string
	// Program is Git's gpg.ssh.program. The default is ssh-keygen.
	Program string
}

// Sign returns a signature over message that Verify accepts.
func (s Signer) Sign(message []byte) ([]byte, error) {
	if s.Key == "" {
		var err error
		if s.Key, err = defaultKey(s.KeyCommand); err != nil {
			return nil, err
		}
	}
	program := cmp.Or(s.Program, "ssh-keygen")
	var said bytes.Buffer
	armored, err := s.run(program, message, &said)
	if err != nil {
		next := "check that pncc.signingKey, or else user.signingKey, names an SSH key, " +
			"and that ssh-add -l lists it if an agent holds it"
		if errors.Is(err, exec.ErrNotFound) {
			next = "install OpenSSH 8.2 or later, or set gpg.ssh.program"
		}
		return nil, objects.Refuse(objects.SigningFailed, "%q could not sign: %q", program, err.Error()).
			Because(err).Then("%s", next).With(strings.TrimSpace(strings.ReplaceAll(said.String(), "\r\n", "\n")))
	}
	sig, err := check(message, armored)
	if err != nil {
		return nil, objects.Refuse(objects.SigningFailed, "the signature from %q is not valid: %w", program, err).
			Then("use an Ed25519, ECDSA or RSA key, and a gpg.ssh.program that can sign in the namespace %s", namespace)
	}
	return armor(sig.Marshal()), nil
}

// defaultKey returns the public key that command prints on its first line.
func defaultKey(command string) (string, error) {
	if command == "" {
		return "", objects.Refuse(objects.SigningFailed, "there is no key to sign with: user.signingKey is not set").
			Then("git config user.signingKey ~/.ssh/id_ed25519.pub")
	}
	var said strings.Builder
	cmd := exec.Command("/bin/sh", "-c", command)
	cmd.Stderr = &said
	out, err := cmd.Output()
	key, _, _ := strings.Cut(string(out), "\n")
	if err == nil && !IsLiteralKey(key) {
		err = errors.New(`its first line starts with neither "key::" nor "ssh-"`)
	}
	if err != nil {
		return "", objects.Refuse(objects.SigningFailed, "gpg.ssh.defaultKeyCommand gave no key to sign with: %w", err).
			With(strings.TrimSpace(said.String())).Then("mend that command, or set user.signingKey")
	}
	return key, nil
}

// IsLiteralKey tells a public key from the path of a key, as Git does.
func IsLiteralKey(key string) bool {
	return strings.HasPrefix(key, "key::") || strings.HasPrefix(key, "ssh-")
}

// run gives program the arguments that Git would, files and not pipes, since
// stand-ins for ssh-keygen understand no others.
func (s Signer) run(program string, message []byte, stderr *bytes.Buffer) ([]byte, error) {
	dir, err := os.MkdirTemp("", "git-pncc-sign-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }() // It holds no secret, so a leftover is no failure.
	file := filepath.Join(dir, "message")
	if err := os.WriteFile(file, message, 0o600); err != nil {
		return nil, err
	}
	keyArgs, err := s.keyArgs(dir)
	if err != nil {
		return nil, err
	}
	if program, err = expandHome(program); err != nil {
		return nil, err
	}
	cmd := exec.Command(program, "-Y", "sign", "-n", namespace)
	cmd.Args = append(append(cmd.Args, keyArgs...), file)
	cmd.Stderr = stderr
	// ssh-keygen prefers the terminal for a passphrase only if that is its
	// stdin. Our own stdin belongs to the command or the hook.
	if terminal, err := os.Open("/dev/tty"); err == nil {
		defer terminal.Close()
		cmd.Stdin = terminal
	}
	if err := cmd.Run(); err != nil {
		return nil, err
	}
	return os.ReadFile(file + ".sig")
}

// keyArgs returns the arguments that name the key. It writes a literal key
// into dir.
func (s Signer) keyArgs(dir string) ([]string, error) {
	if IsLiteralKey(s.Key) {
		literal := strings.TrimPrefix(s.Key, "key::")
		file := filepath.Join(dir, "key")
		return []string{"-f", file, "-U"}, os.WriteFile(file, []byte(literal+"\n"), 0o600)
	}
	file, err := expandHome(s.Key)
	return []string{"-f", file}, err
}

// expandHome expands ~/ and ~name/ at the start of path.
func expandHome(path string) (string, error) {
	rest, ok := strings.CutPrefix(path, "~")
	if !ok {
		return path, nil
	}
	name, rest, _ := strings.Cut(rest, "/")
	if name == "" {
		home, err := os.UserHomeDir()
		return filepath.Join(home, rest), err
	}
	account, err := user.Lookup(name)
	if err != nil {
		return "", err
	}
	return filepath.Join(account.HomeDir, rest), nil
}
