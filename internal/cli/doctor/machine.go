package doctor

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"example.com/git-pncc/internal/policy/trust"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
)

func (e *examination) gitVersion() error {
	version, err := e.repo.Version()
	if err != nil {
		return err
	}
	var major, minor int
	// A version that cannot be read stays at zero, and so counts as too old.
	_, _ = fmt.Sscanf(version, "%d.%d", &major, &minor)
	if slices.Compare([]int{major, minor}, []int{2, 39}) < 0 {
		e.say(Problem, "Git %s is too old", version).then("install Git 2.39 or later")
	}
	return e.otherwise("Git %s", version)
}

// program looks for the git-pncc that Git, and so every hook, would start.
func (e *examination) program() error {
	self, _ := os.Executable()
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		path := filepath.Join(dir, "git-pncc")
		if found, err := os.Stat(path); err == nil && !found.IsDir() && unix.Access(path, unix.X_OK) == nil {
			if running, err := os.Stat(self); err == nil && !os.SameFile(found, running) {
				e.say(Warning, "Git starts %q, and this is %q", path, self).then("remove one of them")
			}
			return e.otherwise("%s", path)
		}
	}
	e.say(Warning, "git-pncc is not on PATH, so Git and its hooks cannot start it").
		then("add %s to PATH", text.Shell(filepath.Dir(self)))
	return nil
}

// manual looks where man does: in MANPATH, and beside each directory of PATH.
func (e *examination) manual() error {
	own, err := e.repo.ManPath()
	if err != nil {
		return err
	}
	dirs := append(filepath.SplitList(os.Getenv("MANPATH")), own)
	for _, bin := range filepath.SplitList(os.Getenv("PATH")) {
		dirs = append(dirs, filepath.Join(bin, "man"), filepath.Join(bin, "../man"), filepath.Join(bin, "../share/man"))
	}
	for _, dir := range dirs {
		for _, name := range []string{"git-pncc.1", "git-pncc.1.gz"} {
			if path := filepath.Join(dir, "man1", name); filepath.IsAbs(path) && unix.Access(path, unix.R_OK) == nil {
				return e.otherwise("%s", path)
			}
		}
	}
	self, _ := os.Executable()
	e.say(Note, "no man page is installed, so git pncc --help fails; git pncc -h works").
		then("mkdir -p %[1]s && git pncc help --man >%[1]s/git-pncc.1",
			text.Shell(filepath.Join(self, "../../share/man/man1")))
	return nil
}

func (e *examination) settingsValid() error {
	for _, err := range e.settings.Faults {
		e.say(Problem, "%s", objects.AsRefusal(err).Cause).
			then("correct it or unset it; git config --show-origin --get-regexp '^pncc' shows where it is")
	}
	for _, err := range e.settings.Unknown {
		e.refused(Warning, err)
	}
	return e.otherwise("every setting is valid")
}

func (e *examination) identity() error {
	const next = "git config --global user.name NAME && git config --global user.email ADDRESS"
	if e.settings.Human.ID == "" {
		e.say(Problem, "Git has no user.email, so a receipt cannot say whose it is").then(next)
	} else if cannot := e.repo.CanCommit(); cannot != nil {
		e.say(Problem, "Git knows no author or committer, so it cannot commit").then(next)
	}
	return e.otherwise("%s", e.settings.Human)
}

func (e *examination) tempDir() error {
	dir := os.TempDir()
	physical, _ := filepath.EvalSymlinks(dir)
	inGitDir, _ := filepath.Rel(e.repo.GitDir, physical)
	if err := unix.Access(dir+"/.", unix.W_OK|unix.X_OK); err != nil {
		e.say(Problem, "the temporary directory %q cannot be written: %v", dir, err).
			then("set TMPDIR to a directory that can")
	} else if below, _ := filepath.Rel(e.repo.Top, physical); filepath.IsLocal(below) && !filepath.IsLocal(inGitDir) {
		e.say(Warning,
			"the temporary directory %q is in the work tree, which its files make dirty unless they are ignored", dir).
			then("set TMPDIR to a directory elsewhere")
	}
	return e.otherwise("%s", dir)
}

// signing makes a trial signature, since only that shows that the key can be used.
func (e *examination) signing() error {
	const next = "git pncc init --sign, which turns signing on and lists your key in the signers file"
	if e.settings.Signer == nil {
		if e.policy.HasSigners() {
			e.say(Warning, "the policy names signers and pncc.sign is not set, so no receipt made here counts").
				then(next)
		}
		if e.policyBroken() {
			e.say(Note, "receipts are not signed; whether they must be is unknown until the policy can be read")
		}
		return e.otherwise("receipts are not signed, and no policy asks for it")
	}
	trial := []byte(trust.TrialMessage)
	signature, err := e.settings.Signer.Sign(trial)
	if err != nil {
		return err
	}
	if refusal := objects.AsRefusal(e.policy.Accepts(trial, signature, objects.At(time.Now()))); refusal != nil {
		e.say(Problem, "what your key signs would not count: %s", refusal.Cause).then(next)
	}
	if e.policyBroken() {
		e.say(Note, "your key signs; whether its signatures count is unknown until the policy can be read")
	}
	return e.otherwise("your key signs, and its signatures count")
}
