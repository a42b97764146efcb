package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// crashAftermath proves all that is promised after a crash or a fault. The
// repositories held the receipts before, and the victim ended as end.
func crashAftermath(repo place, s crashScenario, before crashReceipts, end ending) {
	repo.t.Helper()
	crashNoLocks(repo)
	crashRequireClear(end, s.exit)
	for name := range before {
		if name != "other" {
			repo.at(name).pncc("verify", "--strict", "--allow-empty").exits(0)
		}
	}
	reported, _ := jsonField(end.stdout, "receipt_id")
	if end.exit != s.exit || reported == "null" {
		reported = ""
	}
	if s.between != nil {
		s.between(repo)
	}

	result, asked := crashGetGoing(repo, s.request)
	result.exits(s.exit)
	if reported != "" {
		result.has("replayed=true", "receipt_id="+reported)
	}
	if s.request[0] == "run" {
		repo.pncc(s.request...).exits(s.exit).has("replayed=true", "receipt_id="+result.field("receipt_id"))
		if ran := crashExecutions(repo); len(ran) == 0 || len(ran) > 1+s.asked+asked {
			repo.t.Fatalf("the command ran in the sessions %q, and %d new attempts were asked for", ran, asked)
		}
		if strings.Contains(s.request[len(s.request)-1], crashWork) {
			crashNoWorkLost(repo)
		}
	}
	s.check(repo)
	for name, now := range crashReceiptsOf(repo) {
		for _, receipt := range before[name] {
			if !slices.Contains(now, receipt) {
				repo.t.Fatalf("%s has lost the receipt %s", name, receipt)
			}
		}
	}
	// A replay changes nothing, so it leaves a dead session's temporary tree alone.
	if isolateLeftovers(repo) != "" {
		repo.pncc("recover").exits(0)
		isolateLeftNoTree(repo)
	}
}

// crashRequireClear requires of a process that lived to answer either the right
// result or a refusal with a code and a next step.
func crashRequireClear(end ending, exit int) {
	end.t.Helper()
	if end.exit == -1 || end.exit == exit {
		return
	}
	end.says("pncc: next: ")
	if strings.Contains(end.stderr, "SYSTEM_ERROR") || strings.Contains(end.stderr, "BAD_USAGE") {
		end.t.Fatalf("want a refusal that names its cause, but %v", end)
	}
}

// crashGetGoing repeats a request, and does what each refusal says to do. It
// returns the result, and how many new attempts it has been told to ask for.
func crashGetGoing(repo place, request []string) (end ending, asked int) {
	repo.t.Helper()
	args := request
	for range 4 {
		end = repo.pncc(args...)
		repo.t.Logf("%q: %s", args, end.stderr)
		next, refused := crashNextStep(end)
		if !refused {
			return end, asked
		}
		switch args = request; {
		case strings.HasPrefix(next, "repeat it with --retry") && repo.git("status", "--porcelain") == "":
			args, asked = slices.Insert(slices.Clone(request), 1, "--retry"), asked+1
		case strings.HasPrefix(next, "add --restore"):
			args = slices.Insert(slices.Clone(request), 1, "--restore")
		default:
			if strings.Contains(crashFollow(repo, end), "abandon") {
				asked++
			}
		}
	}
	repo.t.Fatalf("doing as the refusals say leads nowhere: %v", end)
	return end, asked
}

// crashFollow types the first command that a refusal names, and so on if that is
// refused in turn. It returns the one that worked.
func crashFollow(repo place, end ending) string {
	repo.t.Helper()
	named := regexp.MustCompile(`git (pncc (abandon|checkpoint|recover)( --\w+)*|merge) [\w/-]+`)
	for range 2 {
		next, _ := crashNextStep(end)
		command := named.FindString(next)
		if command == "" {
			break
		}
		if _, script, dirty := strings.Cut(next, "aside and merge: "); dirty {
			command = script // A fast-forward that was cut short leaves files.
		}
		end = repo.command("sh", "-c", command).start().wait()
		repo.t.Logf("%s: %s", command, end.stderr)
		if end.exit == 0 {
			return command
		}
	}
	repo.t.Fatalf("the refusal names no way on: %v", end)
	return ""
}

// crashNextStep returns what a refusal says to do, if there was one.
func crashNextStep(end ending) (next string, refused bool) {
	_, next, refused = strings.Cut(end.stderr, "pncc: next: ")
	return next, refused
}

// crashExecutions lists the sessions whose command has run.
func crashExecutions(p place) []string {
	data, _ := os.ReadFile(filepath.Join(p.root, "count")) // absent until one has
	return strings.Fields(string(data))
}

// crashNoWorkLost requires each execution's work in a commit that a ref keeps.
func crashNoWorkLost(repo place) {
	repo.t.Helper()
	kept := repo.git("log", "--all", "--full-history", "-m", "--format=", "--name-only", "--", "work-*")
	for _, session := range crashExecutions(repo) {
		if !strings.Contains(kept, "work-"+session) {
			repo.t.Fatalf("the work of session %s is lost", session)
		}
	}
}

// crashNoLocks requires that none of Git's lock files is left anywhere.
func crashNoLocks(p place) {
	p.t.Helper()
	err := filepath.WalkDir(p.root, func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".lock") || filepath.Base(path) == "locked" {
			p.t.Fatalf("a lock is left: %s", path)
		}
		return err
	})
	if err != nil {
		p.t.Fatal(err)
	}
}

// crashReceipts has the blob ids of the receipts in each repository of a world.
type crashReceipts map[string][]string

// crashReceiptsOf reads the receipts, bound or not, with plain Git.
func crashReceiptsOf(p place) crashReceipts {
	p.t.Helper()
	receipts := crashReceipts{}
	for _, name := range []string{"repo", "remote.git", "other"} {
		if _, err := os.Stat(p.at(name).dir); err != nil {
			continue
		}
		receipts[name] = nil
		for line := range strings.SplitSeq(p.at(name).git("rev-list", "--objects", "--no-walk", "--glob=refs/pncc/ledger", "--glob=refs/pncc/open"), "\n") {
			if id, path, _ := strings.Cut(line, " "); filepath.Base(path) == "receipt.json" && !strings.Contains(path, crashDoomedKey) {
				receipts[name] = append(receipts[name], id)
			}
		}
	}
	return receipts
}
