package git

import (
	"reflect"
	"slices"
	"testing"
)

func TestWithoutCredentials(t *testing.T) {
	for address, want := range map[string]string{
		"https://dev:secret@example.com/a.git":    "https://example.com/a.git",
		"https://example.com/a.git?token=secret":  "https://example.com/a.git",
		"ssh://git@example.com:2222/a.git":        "ssh://example.com:2222/a.git",
		"helper::https://secret@example.com/a":    "helper::https://example.com/a",
		"https://dev:not%valid@example.com/a.git": "https://example.com/a.git",
		"git@example.com:a.git":                   "git@example.com:a.git",
		"/srv/a@b.git":                            "/srv/a@b.git",
	} {
		if got := withoutCredentials(address); got != want {
			t.Errorf("%s: got %s, want %s", address, got, want)
		}
	}
}

func TestReachesOurRefs(t *testing.T) {
	for refspec, want := range map[string]bool{
		"+refs/heads/*:refs/remotes/origin/*": false,
		"refs/pncc/*:refs/theirs/*":           false,
		"^refs/pncc/*":                        false,
		"+refs/*:refs/*":                      true,
		"refs/p*:refs/p*":                     true,
		"refs/heads/a:refs/pncc/ledger/00":    true,
	} {
		if got := reachesOurRefs(refspec); got != want {
			t.Errorf("%s: got %t", refspec, got)
		}
	}
}

func TestParsePush(t *testing.T) {
	const name = "refs/heads/main"
	rejected := func(byServer bool, reason string) Push {
		return Push{Rejected: map[string]Rejection{name: {byServer, reason}}}
	}
	taken := Push{Rejected: map[string]Rejection{}}
	unanswered := Push{Rejected: map[string]Rejection{}, Unanswered: []string{name}}
	for out, want := range map[string]Push{
		"To there\n \tabc:refs/heads/main\t123..abc\nDone\n":    taken,
		"=\tabc:refs/heads/main\t[up to date]\n":                taken,
		"-\t:refs/heads/main\t[deleted]\n":                      taken,
		"!\tabc:refs/heads/main\t[rejected] (fetch first)\n":    rejected(false, "[rejected] (fetch first)"),
		"!\tabc:refs/heads/main\t[remote rejected] (no)\n":      rejected(true, "[remote rejected] (no)"),
		"!\tabc:refs/heads/main\t[remote failure] (no reply)\n": unanswered,
		"*\tabc:refs/heads/other\t[new branch]\n":               unanswered,
		"Done\n": unanswered,
	} {
		if got := parsePush(out, []string{name}); !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, want %+v", out, got, want)
		}
	}
}

func TestANewRepositoryGetsTheWayToTheRemoteOnce(t *testing.T) {
	f := newFixture(t)
	f.sh(`git config --global http.extraHeader 'A: global'
		git config --global 'includeIf.gitdir:**/repo/.path' ~/included
		git config --file ~/included http.extraHeader 'B: included'
		git config --file ~/included core.autocrlf true
		git config http.extraHeader 'C: local'`)
	remote, err := f.open().Remote("./there")
	if err != nil {
		t.Fatal(err)
	}
	fresh, err := remote.initBare(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer fresh.repo.Close()
	config := fresh.repo.Config
	got, want := config.All("http.extraheader"), []string{"A: global", "B: included", "C: local"}
	if !slices.Equal(got, want) {
		t.Errorf("got the headers %q, want %q", got, want)
	}
	if config.Get("core.autocrlf") != "" {
		t.Error("a setting that is no way to the remote has come along")
	}
}
