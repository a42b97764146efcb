package scaffold

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/policy/settings"
	"example.com/git-pncc/internal/policy/trust"
	"example.com/git-pncc/objects"
)

// signersFile is where the signers go if the policy names no file.
const signersFile = ".pncc-signers"

// A Key is known to sign.
type Key struct {
	// setting is the value for pncc.signingKey, or "" if the settings lead to the key already.
	setting string
	trial   *trust.Signature
}

// Fingerprint is as ssh-keygen -l prints it.
func (k Key) Fingerprint() string { return k.trial.Fingerprint() }

// FindKey signs once with the named key. With no name it takes the key in the
// settings, or else the one that ssh would use.
func FindKey(repo *git.Repo, name string) (Key, error) {
	signer := settings.SigningKey(repo)
	var key Key
	var err error
	if name != "" {
		key.setting, err = keySetting(name)
	} else if !hasSSHKey(repo.Config, signer) {
		key.setting, err = defaultKey()
	}
	if err != nil {
		return Key{}, err
	}
	signer.Key = cmp.Or(key.setting, signer.Key)
	message := []byte(trust.TrialMessage)
	armored, err := signer.Sign(message)
	if err != nil {
		return Key{}, err
	}
	key.trial, err = trust.Verify(message, armored)
	return key, err
}

// hasSSHKey tells an SSH key in the settings from the id of an OpenPGP key.
func hasSSHKey(config git.Config, signer trust.Signer) bool {
	if signer.Key == "" {
		return signer.KeyCommand != ""
	}
	return config.Get("gpg.format") == "ssh" || trust.IsLiteralKey(signer.Key) || strings.Contains(signer.Key, "/")
}

// keySetting makes a typed key mean the same from any folder.
func keySetting(name string) (string, error) {
	_, err := os.Stat(name)
	switch {
	case err == nil:
		return filepath.Abs(name)
	case trust.IsLiteralKey(name) || strings.HasPrefix(name, "~"):
		return name, nil
	}
	return "", objects.Refuse(objects.SigningFailed, "the key cannot be read: %w", err).
		Then("name an SSH key's file, as in: git pncc init --sign ~/.ssh/id_ed25519.pub")
}

func defaultKey() (string, error) {
	home, _ := os.UserHomeDir()
	for _, name := range []string{"id_ed25519", "id_ecdsa", "id_rsa"} {
		// With the public half, ssh-keygen asks the agent before it asks for a passphrase.
		for _, file := range []string{".ssh/" + name + ".pub", ".ssh/" + name} {
			if _, err := os.Stat(home + "/" + file); err == nil {
				return "~/" + file, nil
			}
		}
	}
	return "", objects.Refuse(objects.SigningFailed, "there is no SSH key in Git's settings or in ~/.ssh").
		Then("make one with ssh-keygen -t ed25519, or name one: git pncc init --sign KEY")
}

// Use makes this clone sign with the key. Git's own signing stays as it is.
func (k Key) Use(repo *git.Repo) error {
	if k.setting != "" {
		if err := repo.SetConfig("pncc.signingKey", k.setting); err != nil {
			return err
		}
	}
	return repo.SetConfig("pncc.sign", "true")
}

// A Listing says where a key is listed, and what it took.
type Listing struct {
	File, Principal string
	// Added is set if the file lacked the key, and Named if the policy named no file.
	Added, Named bool
}

// List makes the work tree's policy accept the key. A line that it adds is for principal.
func (k Key) List(repo *git.Repo, rules *policy.Policy, principal string) (Listing, error) {
	top, err := openTop(repo)
	if err != nil {
		return Listing{}, err
	}
	defer top.Close()
	listing := Listing{File: cmp.Or(rules.Signers.Pattern, signersFile), Named: rules.Signers.Pattern == ""}
	content, err := top.ReadFile(listing.File)
	if errors.Is(err, fs.ErrNotExist) {
		err = checkNotDeleted(repo, listing.File)
	} else if err != nil {
		err = unreadable(listing.File, err)
	}
	if err != nil {
		return Listing{}, err
	}
	signers, err := trust.ParseSigners(listing.File, content)
	if err != nil {
		return Listing{}, err
	}
	if listing.Principal, err = signers.Accept(k.trial, time.Now()); err != nil {
		line, err := signers.LineFor(principal, k.trial)
		if err != nil {
			return Listing{}, err
		}
		if err := writeFile(top, listing.File, os.O_CREATE|os.O_APPEND, addition(content, line)); err != nil {
			return Listing{}, err
		}
		listing.Principal = principal
		listing.Added = true
	}
	if listing.Named {
		return listing, nameSigners(top)
	}
	return listing, nil
}

func nameSigners(top *os.Root) error {
	const entry = `signers = "` + signersFile + `"`
	content, err := top.ReadFile(policy.File)
	if err != nil {
		return unreadable(policy.File, err)
	}
	table := addition(content, "\n[trust]\n"+entry+"\n")
	if _, err := policy.Parse(append(content, table...)); err != nil {
		return objects.Refuse(objects.WrongState, "%s has a [trust] that names no signers file", policy.File).
			Because(err).
			Then("add %s to it, and repeat the command", entry)
	}
	return writeFile(top, policy.File, os.O_APPEND, table)
}

// addition returns what to append to a file so that it gains these lines, ended as its own are.
func addition(content []byte, lines string) string {
	old := strings.TrimPrefix(string(content), "\ufeff")
	if old != "" && !strings.HasSuffix(old, "\n") {
		lines = "\n" + lines
	}
	if strings.Contains(old, "\r\n") {
		return strings.ReplaceAll(lines, "\n", "\r\n")
	}
	return lines
}
