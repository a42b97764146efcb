package e2e

import "testing"

// A duplicate without an id sees the landed checkpoint as HEAD, and lists the
// refs while that session closes. Git reads the ledger before the open refs, so
// a listing can also miss the session in both.
func TestIsolateDuplicateFindsASessionThatClosesMeanwhile(t *testing.T) {
	t.Parallel()
	for name, filter := range map[string]string{"listed as open": "cat", "not listed": "sed /open/d"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := newRepo(t)
			repo.write(".git/hooks/post-merge", "#!/bin/sh\n"+attemptGate)
			repo.write("../slow/git", `#!/bin/sh
				PATH=${PATH#*:}
				case $* in *for-each-ref*) mkdir "$WORK/once" 2>/dev/null && {
					git "$@" >"$WORK/listing"
					touch "$WORK/open"
					until test -e "$WORK/closed" || ! test -e "$WORK/count"; do sleep 0.05; done
					exec `+filter+` "$WORK/listing"
				} esac
				exec git "$@"`)
			first := attemptStart(repo, "echo x >>log", "--isolate")
			duplicate := repo.with("PATH=" + repo.sh(`echo "$WORK/slow:$PATH"`)).start(attemptArgs("echo x >>log", "--isolate")...)
			session := first.wait().exits(0).field("session")
			repo.write("../closed", "")
			duplicate.wait().exits(0).has("replayed=true", "session="+session)
		})
	}
}
