package e2e

import (
	"bytes"
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// TestFaultPowerLoss shows from the system calls that no power cut can leave a
// ref without its objects, a started command without its session, or a reported
// result without its receipt.
func TestFaultPowerLoss(t *testing.T) {
	t.Parallel()
	const commits = crashWork + "; git add -A; git commit -qm 'Commit of the command'; echo more >>README"
	for name, c := range map[string]struct {
		request []string
		exit    int
		// refs must be among those that are seen to be written.
		refs []string
	}{
		"checkpoint": {crashRun(commits+"; echo answer", "--keep-output"), 0, []string{"refs/heads/main", "refs/pncc/checkpoint/", "refs/pncc/kept/"}},
		"rollback":   {crashRun(commits+"; exit 3", "--rollback"), 3, []string{"refs/pncc/salvage/"}},
		"isolate":    {crashRun(crashWork, "--isolate"), 0, []string{"refs/heads/main", "refs/pncc/checkpoint/"}},
		"remote":     {crashRun(crashCount, "--remote", "origin", "--force"), 0, []string{"refs/pncc/remotes/"}},
		// Only a clone's first fetch stays a pack.
		"remote again": {crashRun(crashCount, "--remote", "origin", "--force"), 0, []string{"refs/pncc/remotes/"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := newRepo(t)
			if strings.HasPrefix(name, "remote") {
				crashAddRemote(repo)
				if name == "remote again" {
					repo.pncc("run", "--id", "earlier", "--remote", "origin", "--", "true").exits(0)
				}
				repo.at("other").pncc(c.request...).exits(0) // so that there is something to fetch
			}
			// The hook puts each update's values into the trace, whatever the ref format.
			repo.write(".git/hooks/reference-transaction", "#!/bin/sh\n[ $1 != prepared ] || while read -r old new ref; do echo $new $ref >>\"$WORK/updates\"; done\n")
			end, calls := faultTrace(repo, c.request)
			end.exits(c.exit)

			audit := faultAudit{repo: repo, disk: faultDisk{map[string]*faultChange{}, map[string]*faultChange{}}, prepared: map[string]string{}, written: map[string]string{}}
			var started, reported bool
			for _, call := range calls {
				switch {
				case call.name == "execve" && slices.ContainsFunc(call.texts, func(arg string) bool { return strings.HasPrefix(arg, "echo $PNCC_SESSION") }) && filepath.Base(call.texts[0]) == "sh":
					started = true
					audit.requireSafe("the command starts", call, "refs/pncc/open/")
				case call.name == "write" && !reported && strings.Contains(call.texts[0], ", receipt "):
					reported = true
					audit.requireSafe("the result is reported", call, append(c.refs, "refs/pncc/ledger/")...)
				}
				audit.follow(call)
			}
			if !started || !reported {
				t.Fatalf("the trace shows the command's start: %t, and the report: %t", started, reported)
			}
		})
	}
}

// A faultAudit follows the updates of refs through a trace.
type faultAudit struct {
	repo place
	disk faultDisk
	// prepared and written map refs to their next and their present values.
	prepared, written map[string]string
}

func (a faultAudit) follow(call faultCall) {
	if call.name == "write" && call.file == filepath.Join(a.repo.root, "updates") {
		id, ref, _ := strings.Cut(strings.TrimSuffix(call.texts[0], `\n`), " ")
		delete(a.written, ref)
		if strings.Trim(id, "0") != "" && strings.HasPrefix(ref, "refs/") {
			a.prepared[ref] = id
		}
	}
	for ref, id := range a.prepared {
		if !call.namesFile() || call.paths[1] != a.fileOf(ref) {
			continue
		}
		delete(a.prepared, ref)
		a.written[ref] = id
		// Branches and staging refs are moved by Git's porcelain, which syncs no
		// directory. They have to be safe only once evidence relies on them.
		if strings.HasPrefix(ref, "refs/pncc/") && !strings.HasPrefix(ref, "refs/pncc/staging/") {
			a.require(ref+" is written", call, a.objectsOf(id))
			if !a.disk.contents[call.paths[0]].safeBefore(call) {
				a.repo.t.Errorf("%s is put in place before its content is synced", ref)
			}
		}
	}
	a.disk.follow(call)
}

// requireSafe requires that each ref written so far is safe with its objects,
// and that there is one with each of the prefixes.
func (a faultAudit) requireSafe(when string, call faultCall, prefixes ...string) {
	for ref, id := range a.written {
		a.require(when, call, append(a.objectsOf(id), a.filesOf(ref)...))
		prefixes = slices.DeleteFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(ref, prefix) })
	}
	if len(prefixes) > 0 {
		a.repo.t.Errorf("%s before anything is written to %q", when, prefixes)
	}
}

func (a faultAudit) require(when string, call faultCall, paths []string) {
	for _, path := range paths {
		if risk := a.disk.atRisk(path, call); risk != "" {
			a.repo.t.Errorf("%s (line %d of the trace) before %s is synced", when, call.began, risk)
		}
	}
}

// fileOf is the file whose replacement commits an update of ref.
func (a faultAudit) fileOf(ref string) string {
	if usesReftable() {
		ref = "reftable/tables.list"
	}
	return filepath.Join(a.repo.dir, ".git", ref)
}

// filesOf lists the files that a ref's value rests on.
func (a faultAudit) filesOf(ref string) []string {
	tables, _ := filepath.Glob(filepath.Join(a.repo.dir, ".git/reftable/*.ref"))
	return append(tables, a.fileOf(ref))
}

// objectsOf lists the files of the objects that a commit adds to the first one
// of the project. The trace must have shown how each came to be.
func (a faultAudit) objectsOf(commit string) (paths []string) {
	old := a.repo.git("rev-list", "--objects", a.repo.git("rev-list", "--max-parents=0", "HEAD"))
	for id := range strings.FieldsSeq(a.repo.git("rev-list", "--objects", "--no-object-names", commit)) {
		if strings.Contains(old, id) {
			continue
		}
		for _, path := range a.filesOfObject(id) {
			if _, err := os.Stat(path); err != nil || a.disk.contents[path] == nil {
				a.repo.t.Errorf("the trace has not shown the writing of object %s to %s (%v)", id, path, err)
			}
			paths = append(paths, path)
		}
	}
	return paths
}

// filesOfObject gives the pack and index that hold an object, or else its loose file.
func (a faultAudit) filesOfObject(id string) []string {
	indexes, _ := filepath.Glob(filepath.Join(a.repo.dir, ".git/objects/pack/*.idx"))
	name, _ := hex.DecodeString(id)
	for _, index := range indexes {
		if data, _ := os.ReadFile(index); bytes.Contains(data, name) {
			return []string{index, strings.TrimSuffix(index, ".idx") + ".pack"}
		}
	}
	return []string{filepath.Join(a.repo.dir, ".git/objects", id[:2], id[2:])}
}
