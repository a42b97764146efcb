package e2e

import (
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
)

// shareClones makes $WORK/origin.git with one commit, and n clones of it.
func shareClones(t *testing.T, n int) (origin place, clones []place) {
	t.Helper()
	repo := newRepo(t)
	repo.sh("git clone -q --bare . ../origin.git")
	for i := range n {
		repo.git("clone", "-q", "../origin.git", fmt.Sprint("../clone", i))
		clones = append(clones, repo.at(fmt.Sprint("clone", i)))
	}
	return repo.at("origin.git"), clones
}

// shareRun gives the arguments that run a script as the request "job", with origin as the arbiter.
func shareRun(script string, flags ...string) []string {
	return append(append([]string{"run", "--json", "--remote", "origin", "--id", "job"}, flags...), "--", "sh", "-c", script)
}

// shareRace starts the same request in every clone, and requires that one ran it
// and all have its receipt.
func shareRace(t *testing.T, clones []place, exit int, args []string) {
	t.Helper()
	var racers []*process
	for _, clone := range clones {
		racers = append(racers, clone.start(args...))
	}
	replays, receipts := 0, map[string]bool{}
	for _, racer := range racers {
		end := racer.wait().exits(exit)
		if receipts[end.field("receipt_id")] = true; end.field("replayed") == "true" {
			replays++
		}
	}
	if replays != len(clones)-1 || len(receipts) != 1 {
		t.Fatalf("%d clones made %d replays of %d receipts", len(clones), replays, len(receipts))
	}
}

func TestShareEightClonesRunOnce(t *testing.T) {
	t.Parallel()
	origin, clones := shareClones(t, 8)
	shareRace(t, clones, 0, shareRun(count+"; echo edit >>README", "--share", "--restore"))
	origin.ran(1)
	for _, clone := range clones {
		if got, want := clone.sh("git rev-parse HEAD; git for-each-ref refs/pncc/open"), clones[0].git("rev-parse", "HEAD"); got != want {
			t.Fatalf("want the checkpoint %s and no open session, got %s", want, got)
		}
	}
	// The losers' claims never entered the ledger.
	if marks := origin.sh("git log --format= --name-only --glob=refs/pncc/ledger | grep -c /marks/"); marks != "1" {
		t.Fatalf("the remote holds %s marks, want 1", marks)
	}
	origin.pncc("verify", "--strict", "--json").exits(0).has("sessions=1")
}

func TestShareSixClonesSyncOneShardAtOnce(t *testing.T) {
	t.Parallel()
	origin, clones := shareClones(t, 6)
	for i, clone := range clones {
		clone.pncc("run", "--id", "same", "--", "true").exits(0)
		clone.pncc("run", "--id", fmt.Sprint("own", i), "--", "true").exits(0)
	}
	var racers []*process
	for _, clone := range clones {
		racers = append(racers, clone.start("sync"))
	}
	for _, racer := range racers {
		racer.wait().exits(0)
	}
	origin.pncc("verify", "--strict", "--json").exits(0).has("sessions=12")
	clones[0].pncc("verify", "--fetch", "--strict", "--json").exits(0).has("sessions=12")
}

// shareHeld is a command that counts itself, and then stays while $WORK/hold exists.
const shareHeld = count + `; : >"$WORK/started"; while [ -e "$WORK/hold" ]; do sleep 0.05; done`

// shareHold starts shareHeld in a clone, and returns once it holds the claim.
func shareHold(clone place, flags ...string) *process {
	clone.t.Helper()
	clone.sh(`: >"$WORK/hold"; rm -f "$WORK/started"`)
	holder := clone.start(shareRun(shareHeld, flags...)...)
	clone.await("started")
	return holder
}

func TestShareWaitingNamesTheHolder(t *testing.T) {
	t.Parallel()
	origin, clones := shareClones(t, 2)
	holder := shareHold(clones[0], "--claim-owner", "run-7", "--human", "Ops <ops@example.com>")
	clones[1].pncc(shareRun(shareHeld, "--no-wait")...).exits(125).has("code=LEASE_HELD").says("ops@example.com", "for run-7", "abandon --remote origin ")
	clones[1].pncc("recover", "job", "--remote", "origin").exits(1).says("LEASE_HELD", "abandon --remote origin ")
	clones[1].pncc("recover", "job").exits(1).says("LEASE_HELD", "abandon --remote REMOTE ")
	clones[1].pncc(shareRun(shareHeld, "--wait-timeout", "50ms")...).exits(125).has("code=LEASE_HELD").says("waiting for session")
	clones[1].pncc(shareRun("another command")...).exits(125).has("code=FINGERPRINT_MISMATCH")
	clones[1].pncc("inspect", "job", "--json").has("verdict=CLAIMED")
	// Only --retry together with the holder's own name takes a claim over.
	for _, flags := range [][]string{{"--force"}, {"--claim-owner", "run-7"}, {"--retry", "--claim-owner", "run-8"}} {
		clones[1].pncc(shareRun(shareHeld, append(flags, "--no-wait")...)...).exits(125).has("code=LEASE_HELD")
	}
	waiter := clones[1].start(shareRun(shareHeld)...)
	origin.sh(`rm "$WORK/hold"`)
	waiter.wait().exits(0).has("replayed=true", "receipt_id="+holder.wait().exits(0).field("receipt_id"))
	origin.ran(1)
}

func TestShareADeadHoldersClaimEnds(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(clones []place){
		"by its owner's retry": func(clones []place) {
			clones[1].pncc(shareRun(shareHeld, "--retry", "--claim-owner", "run-7")...).exits(0).has("replayed=false")
		},
		"by abandon": func(clones []place) {
			clones[2].pncc("abandon", "job", "--remote", "origin", "--reason", "the runner died").exits(0)
			clones[1].pncc(shareRun(shareHeld)...).exits(0).has("replayed=false")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			origin, clones := shareClones(t, 3)
			holder := shareHold(clones[0], "--claim-owner", "run-7")
			holder.killGroup()
			origin.sh(`rm "$WORK/hold"`)
			holder.wait()
			clones[1].pncc(shareRun(shareHeld, "--no-wait")...).exits(125).has("code=LEASE_HELD")
			end(clones)
			// The dead holder's clone learns the result like any other.
			clones[0].pncc(shareRun(shareHeld)...).exits(0).has("replayed=true")
			origin.ran(2)
			origin.pncc("verify", "--strict").exits(0)
		})
	}
}

func TestShareACancelledHolderTellsThoseWhoWait(t *testing.T) {
	t.Parallel()
	origin, clones := shareClones(t, 4)
	holder := shareHold(clones[0])
	if err := holder.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	holder.wait().exits(143)
	clones[1].pncc(shareRun(shareHeld, "--no-wait")...).exits(143).has("replayed=true", "code=CANCELLED")
	// Racing retries make one attempt.
	origin.sh(`rm "$WORK/hold"`)
	shareRace(t, clones[1:], 0, shareRun(shareHeld, "--retry"))
	origin.ran(2)
}

func TestShareProgressOnATerminal(t *testing.T) {
	t.Parallel()
	_, clones := shareClones(t, 2)
	for _, id := range []string{"one", "two"} {
		clones[0].pncc("run", "--id", id, "--", "true").exits(0)
	}
	for i, want := range []string{"pushing receipts to origin: 0/2 refs\r\n\r\x1b[1A\x1b[Jpncc: origin: ", "fetching 2 ledger refs from origin\r\n\r\x1b[1A\x1b[Jpncc: origin: "} {
		screen, terminal, err := pty.Open()
		if err != nil {
			t.Skip("there is no terminal to be had:", err)
		}
		sync := clones[i].command("git-pncc", "sync")
		sync.Stderr = terminal
		sync.start()
		_ = terminal.Close()
		shown, _ := io.ReadAll(screen) // it ends with EIO
		_ = screen.Close()
		sync.wait().exits(0)
		if !strings.Contains(string(shown), want) {
			t.Fatalf("want %q on the terminal, got %q", want, shown)
		}
	}
}

// TestShareRoundTrips pins how often the remote is asked, which is what sharing costs.
func TestShareRoundTrips(t *testing.T) {
	t.Parallel()
	origin, clones := shareClones(t, 2)
	for _, clone := range clones {
		clone.git("config", "remote.origin.uploadpack", `echo read >>"$WORK/trips"; git-upload-pack`)
		clone.git("config", "remote.origin.receivepack", `echo write >>"$WORK/trips"; git-receive-pack`)
	}
	costs := func(clone place, want string, args ...string) {
		t.Helper()
		clone.pncc(args...).exits(0)
		trips, _ := os.ReadFile(origin.root + "/trips")
		if got := strings.Join(strings.Fields(string(trips)), " "); got != want || os.Remove(origin.root+"/trips") != nil {
			t.Fatalf("%q went to the remote to %s, want %s", args, got, want)
		}
	}
	costs(clones[0], "read write write", shareRun("true")...)
	costs(clones[1], "read", shareRun("true", "--share")...)
	costs(clones[1], "read", "sync")
}
