package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"
)

func TestFaultVetoAtEveryUpdate(t *testing.T) {
	t.Parallel()
	crashSweep(t, crashScenariosNamed("success"), faultVeto("-eq"))
}

// faultVeto has a reference-transaction hook veto the nth transaction alone
// ("-eq"), or that and all later ones ("-ge").
func faultVeto(comparison string) crashFault {
	return func(repo place, n int, args []string) (ending, bool) {
		repo.write(".git/hooks/reference-transaction", fmt.Sprintf(`#!/bin/sh
[ $1 = prepared ] || exit 0
echo >>"$WORK/transactions"
[ $(wc -l <"$WORK/transactions") %s %d ] || exit 0
echo "vetoed: $(cat)" >&2
exit 1
`, comparison, n))
		end := crashOutlast(repo.command("git-pncc", args...))
		repo.sh("rm .git/hooks/reference-transaction")
		return end, countLines(filepath.Join(repo.root, "transactions")) >= n
	}
}

func TestFaultGroupKilledInEveryUpdate(t *testing.T) {
	t.Parallel()
	crashSweep(t, crashScenariosNamed("success"), faultKillGroup)
}

// faultKillGroup kills git-pncc and its process group, as a CI runner would, at
// the worst moment: while Git holds the locks of our nth update.
func faultKillGroup(repo place, n int, args []string) (ending, bool) {
	repo.write(".git/hooks/reference-transaction", fmt.Sprintf(`#!/bin/sh
[ $1 = prepared ] && grep refs/pncc/ | grep -qv refs/pncc/staging/ || exit 0
echo >>"$WORK/transactions"
[ $(wc -l <"$WORK/transactions") -ne %d ] || kill -s KILL -- -$GROUP
`, n))
	end := crashOutlast(repo.command("sh", append([]string{"-c", `export GROUP=$$; exec git-pncc "$@"`, "sh"}, args...)...))
	repo.sh("rm .git/hooks/reference-transaction")
	return end, end.exit == -1
}

// faultGC runs a whole "git gc" just before the nth Git process that we start,
// while those that we keep running have files open. It must change nothing.
func faultGC(repo place, n int, args []string) (ending, bool) {
	repo.t.Helper()
	git, err := exec.LookPath("git")
	if err != nil {
		repo.t.Fatal(err)
	}
	repo.at("shim").write("git", fmt.Sprintf(`#!/bin/sh
export PATH="${PATH#*:}"
echo >>"$WORK/calls"
if [ $(wc -l <"$WORK/calls") -ge %d ] && mkdir "$WORK/collected" 2>/dev/null; then
	env -i PATH="$PATH" HOME="$HOME" git -C "$WORK/repo" gc --quiet </dev/null >&2
fi
exec '%s' "$@"
`, n, git))
	end := crashOutlast(repo.with("PATH="+repo.at("shim").dir+":"+binDir+":"+os.Getenv("PATH")).command("git-pncc", args...))
	if _, refused := crashNextStep(end); refused {
		repo.t.Fatalf("git gc is no reason to refuse, but %v", end)
	}
	return end, countLines(filepath.Join(repo.root, "calls")) >= n
}

func TestFaultGCBesideRuns(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	// It collects for as long as the runs last, and finds something new each time.
	collector := repo.command("sh", "-c", `until [ -e ../done ]; do git gc --quiet && : >../collected; done`).start()
	repo.await("collected")
	var receipts []string
	for i := range 5 {
		result, asked := crashGetGoing(repo, crashRun(crashWork, "--id", strconv.Itoa(i)))
		if receipts = append(receipts, result.exits(0).field("receipt_id")); asked > 0 {
			t.Fatal("git gc has cost an attempt")
		}
	}
	repo.sh(": >../done")
	collector.wait()
	// While the command runs, nothing of ours is without a ref.
	repo.pncc(crashRun("git gc --quiet --prune=now")...).exits(0)
	for i, receipt := range receipts {
		repo.pncc(crashRun(crashWork, "--id", strconv.Itoa(i), "--allow-descendant")...).exits(0).has("replayed=true", "receipt_id="+receipt)
	}
	repo.ran(len(receipts))
	repo.pncc("verify", "--strict").exits(0)
}

// faultMounted runs a script, which must end by running "$@", in a mount
// namespace of its own. It skips the test where there can be none.
func faultMounted(repo place, script string, args []string) ending {
	repo.t.Helper()
	unshare := []string{"--map-root-user", "--mount"}
	if out, err := exec.Command("unshare", append(unshare, "mount", "-t", "tmpfs", "tmpfs", repo.root)...).CombinedOutput(); err != nil {
		repo.t.Skipf("this user cannot mount a tmpfs in a namespace of its own: %v: %s", err, out)
	}
	return crashOutlast(repo.command("unshare", slices.Concat(unshare, []string{"sh", "-ec", script, "sh", "git-pncc"}, args)...))
}

// faultFullDisk puts the repository on a disk that has n-1 pages free. Then it
// moves what became of it back, as if the user had made room.
func faultFullDisk(repo place, n int, args []string) (ending, bool) {
	repo.t.Helper()
	end := faultMounted(repo.at("."), fmt.Sprintf(`
mv repo saved && mkdir repo && mount -t tmpfs -o size=%[1]d tmpfs repo
cp -a saved/. repo && rm -rf saved
mount -o remount,size=$(($(df -B1 --output=used repo | tail -n 1) + %[2]d)) repo
status=0
(cd repo && exec "$@") || status=$?
cp -a repo saved
exit $status`, 1024*os.Getpagesize(), (n-1)*os.Getpagesize()), args)
	repo.at(".").sh("rmdir repo && mv saved repo")
	_, refused := crashNextStep(end)
	return end, refused
}

func TestFaultFullDisk(t *testing.T) {
	t.Parallel()
	// The sweep tries each size. These strike before, and then after, the command.
	crashSweep(t, crashScenariosNamed("success"), func(repo place, n int, args []string) (ending, bool) {
		return faultFullDisk(repo, 1+12*(n-1), args)
	})
}

func TestFaultFullDiskIsNamedAndStillReplays(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	old := crashRun(count, "--id", "old")
	repo.pncc(old...).exits(0)
	end, _ := faultFullDisk(repo, 1, old)
	end.exits(0).has("replayed=true")
	// With no page free, our own file fails. With two, one of Git's does.
	for _, n := range []int{1, 3} {
		end, _ = faultFullDisk(repo, n, crashRun(count, "--id", "new"))
		end.exits(125).has("code=WRITE_FAILED").says("space left on device")
	}
	repo.ran(1)
}

// A replay may do without the work tree's lock, but --restore changes the tree.
func TestFaultRestoreNeedsTheLock(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	restore := crashRun("touch made", "--id", "old", "--restore")
	repo.pncc(restore...).exits(0)
	repo.sh("git reset -q --hard HEAD~ && rm .git/pncc/worktree && mkdir .git/pncc/worktree")
	repo.pncc(restore...).exits(125).has("code=WRITE_FAILED")
	repo.sh("test ! -e made && rmdir .git/pncc/worktree")
	repo.pncc(restore...).exits(0).has("replayed=true")
}

func TestFaultReadOnly(t *testing.T) {
	t.Parallel()
	for name, readOnly := range map[string]func(repo place, args ...string) ending{
		"mount": func(repo place, args ...string) ending {
			return faultMounted(repo, `mount --bind -o ro "$PWD" "$PWD"; cd "$PWD"; exec "$@"`, args)
		},
		"modes": func(repo place, args ...string) ending {
			repo.sh("chmod -R a-w .")
			defer repo.sh("chmod -R u+w .")
			if os.Getuid() != 0 {
				return repo.pncc(args...)
			}
			// In a user namespace that maps nobody, root obeys modes too.
			if err := exec.Command("unshare", "--user", "true").Run(); err != nil {
				repo.t.Skipf("root ignores modes, and cannot make a user namespace: %v", err)
			}
			return repo.command("unshare", append([]string{"--user", "git-pncc"}, args...)...).start().wait()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := newRepo(t)
			repo.write(".pncc.toml", "[check.passed]\nrun = 'true'\n[check.unrun]\nrun = 'false'\n")
			repo.sh("git add -A && git commit -qm Checks && git pncc check passed")
			old, fresh := crashRun(count, "--id", "old"), crashRun(count, "--id", "new")
			receipt := repo.pncc(old...).exits(0).field("receipt_id")

			readOnly(repo, fresh...).exits(125).has("code=WRITE_FAILED").says("writable")
			readOnly(repo, old...).exits(0).has("replayed=true", "receipt_id="+receipt)
			readOnly(repo, "check", "--json", "passed").exits(0).has("checks.0.replayed=true")
			readOnly(repo, "check", "--json", "unrun").exits(125).has("checks.0.code=WRITE_FAILED")
			readOnly(repo, crashRun(count, "--id", "old", "--force")...).exits(125).has("code=WRITE_FAILED")
			readOnly(repo, "revoke", "--json", "--reason", "wrong", "old").exits(1).has("code=WRITE_FAILED")
			readOnly(repo, "inspect", "--json", "old").exits(0).has("verdict=BOUND", "receipt_id="+receipt)
			readOnly(repo, "log", "--json").exits(0).has("sessions.#=2")
			readOnly(repo, "verify", "--json", "--strict").exits(0).has("ok=true", "sessions=2")

			// A clone that has only fetched the receipts has no lock files at all.
			repo.sh("rm -r .git/pncc")
			readOnly(repo, old...).exits(0).has("replayed=true", "receipt_id="+receipt)
			repo.ran(1)

			repo.pncc(fresh...).exits(0).has("replayed=false")
		})
	}
}

func TestFaultGroupKilledInTheCheckpointCommit(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	repo.write(".git/hooks/reference-transaction", `#!/bin/sh
		if [ "$1" = prepared ] && grep -q refs/heads/main; then kill -s KILL -- "-$GROUP"; fi`)
	job := repo.command("sh", "-c", `export GROUP=$$; exec git-pncc run --id job -- sh -c 'echo work >file'`)
	job.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // as under a CI runner, which has no terminal
	job.start().wait().exits(-1)
	repo.eventually("Git to finish", func() bool { return repo.pncc("inspect", "--json", "job").field("verdict") == "UNPROVEN" })
	repo.sh(`rm .git/hooks/reference-transaction; test -z "$(find .git -name '*.lock')"`)
	repo.pncc("checkpoint", "--json", "job").exits(0).has("receipt.patch.commits=1")
}
