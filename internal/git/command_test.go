package git

import (
	"os"
	"slices"
	"syscall"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"

	"example.com/git-pncc/objects"
)

func TestOnlyACallAsTheUserSeesTheirSettings(t *testing.T) {
	f := newFixture(t)
	f.sh("git config --global from.global yes; git config from.local yes")
	t.Setenv(configParameters, "'from.option'='yes'")
	t.Setenv("GIT_CONFIG_COUNT", "1")
	t.Setenv("GIT_CONFIG_KEY_0", "from.variable")
	t.Setenv("GIT_CONFIG_VALUE_0", "yes")
	repo := f.open()
	for name, c := range map[string]struct {
		call *command
		want []string
	}{
		"as the user": {repo.asUser(),
			[]string{"from.global", "from.local", "from.variable", "from.ours", "from.option"}},
		"sealed": {repo.sealed(), []string{"from.local", "from.ours"}},
	} {
		config, err := readConfig(c.call.setting(Setting{"from.ours", "yes"}))
		var got []string
		for _, s := range config.only(func(s Setting) bool { return s.isAmong("from.") }) {
			got = append(got, s.Key)
		}
		if err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}

func TestHistoryIsTheRealOne(t *testing.T) {
	for name, hideParent := range map[string]string{
		"graft":       "mkdir -p .git/info; git rev-parse HEAD >.git/info/grafts",
		"replace ref": "git replace --graft HEAD",
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.sh("git commit -q --allow-empty -m Second; " + hideParent)
			if ids, err := f.open().RevList([]string{"HEAD"}); err != nil || len(ids) != 2 {
				t.Errorf("got %v, %v; want two commits", ids, err)
			}
		})
	}
}

// The sealed Git cannot read safe.directory, and must not need it.
func TestSealedCallsWorkInAnotherUsersRepository(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("only root can give a repository away")
	}
	f := newFixture(t)
	f.sh(`git config --global safe.directory '*'; chown -R 12345 .`)
	if refs, err := f.open().Refs("refs/heads/"); err != nil || len(refs) != 1 {
		t.Errorf("got %v, %v; want one branch", refs, err)
	}
}

func TestAProcessThatWasSignalledWhileIdleIsReplaced(t *testing.T) {
	repo := newFixture(t).open()
	terminate := func(pids []int) {
		t.Helper()
		if len(pids) != 1 || syscall.Kill(pids[0], syscall.SIGTERM) != nil {
			t.Fatalf("cannot signal %v", pids)
		}
	}
	terminate(repo.Objects.PIDs())
	head, err := repo.Head()
	if err != nil {
		t.Fatal(err)
	}

	writer := repo.NewWriter()
	defer writer.Close()
	writer.Ahead = true
	for _, content := range []string{"first", "second"} {
		blob := repo.Format.NewObject(plumbing.BlobObject, []byte(content))
		if err := writer.Write([]objects.Object{blob}); err != nil {
			t.Fatal(err)
		}
		terminate(writer.PIDs())
	}

	updater := repo.NewUpdater(nil)
	defer updater.Close()
	for _, name := range []string{"refs/heads/first", "refs/heads/second"} {
		if err := updater.Apply(Update{Name: name, New: head.ID}); err != nil || repo.Objects.Resolve(name) != head.ID {
			t.Fatalf("%s is not made: %v", name, err)
		}
		terminate(updater.PIDs())
	}
}
