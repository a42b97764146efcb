package e2e

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"example.com/git-pncc/internal/e2e/tamper"
	"example.com/git-pncc/objects"
)

// A tamperSite is a repository with one session, which has a checkpoint.
type tamperSite struct {
	place
	run          []string
	session, key string
	// name is the REF that a user has for it: its id, or else its checkpoint.
	name string
	// ref points at tip, whose tree holds files under path.
	ref, tip, path string
	files          tamper.Files
	// user, if set, is who runs git pncc.
	user *syscall.Credential
}

func (s *tamperSite) pncc(args ...string) ending {
	s.t.Helper()
	c := s.command("git-pncc", args...)
	c.SysProcAttr.Credential = s.user
	return c.start().wait()
}

// newTamperSite runs a command. If open is set, it then makes the state that a
// crash between receipt and binding leaves.
func newTamperSite(t *testing.T, id string, open bool) *tamperSite {
	t.Helper()
	s := &tamperSite{place: newRepo(t), run: []string{"run", "--json"}, name: "HEAD", files: tamper.Files{}}
	if id != "" {
		s.run, s.name = append(s.run, "--id", id), id
	}
	s.run = append(s.run, "--", "sh", "-c", count+"; echo edit >>README")
	first := s.pncc(s.run...).exits(0)
	s.load(first.field("session"), first.field("receipt.key"))
	if open {
		s.git("update-ref", "-d", s.ref)
		s.ref, s.path, s.files = "refs/pncc/open/"+s.session, "", s.files.Without("binding.json")
		s.fastImport(s.files.Commit(s.ref, "", ""))
	}
	s.tip = s.git("rev-parse", s.ref)
	return s
}

// load reads a session's files from the ledger.
func (s *tamperSite) load(session, key string) {
	s.session, s.key = session, key
	s.ref, s.path = "refs/pncc/ledger/"+s.key[:2], s.key[2:4]+"/"+s.key+"/"+s.session
	for line := range strings.Lines(s.git("grep", "-z", "", s.ref+":"+s.path)) {
		name, content, _ := strings.Cut(strings.TrimPrefix(line, s.ref+":"+s.path+":"), "\x00")
		s.files[name] = strings.TrimSuffix(content, "\n")
	}
}

// tamperEverywhere runs a test in the ledger and in an open ref, with and without an id.
func tamperEverywhere(t *testing.T, test func(s *tamperSite, nth int)) {
	for nth, name := range []string{"ledger with id", "ledger", "open with id", "open"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newTamperSite(t, [...]string{"job", ""}[nth%2], nth >= 2), nth)
		})
	}
}

func (s *tamperSite) fastImport(stream string) {
	s.t.Helper()
	load := s.command("git", "fast-import", "--quiet", "--force", "--date-format=now")
	load.Stdin = strings.NewReader(stream)
	load.start().wait().exits(0)
}

// commit is the input that puts files in the session's place, on another ref.
func (s *tamperSite) commit(ref string, files tamper.Files) string {
	if s.path == "" {
		return files.Commit(ref, "", "")
	}
	return files.Commit(ref, s.tip, s.path)
}

func (s *tamperSite) forge(files tamper.Files) {
	s.t.Helper()
	s.fastImport(s.commit(s.ref, files))
}

func (s *tamperSite) format() objects.Format { return objects.ID(s.tip).Format() }

// refused requires that run, inspect and verify each blame the evidence, with
// one of these codes if any are given, and that nothing ran.
func (s *tamperSite) refused(damage string, codes ...string) {
	s.t.Helper()
	if codes == nil {
		codes = []string{"OBJECT_CORRUPT", "RECORD_INVALID", "JOURNAL_BROKEN", "RECEIPT_MISMATCH", "BINDING_PARTIAL", "LEASE_NOT_RELEASED"}
	}
	for _, c := range []struct {
		end  ending
		exit int
	}{{s.pncc(s.run...), 125}, {s.pncc("inspect", "--json", s.name), 1}, {s.pncc("verify", "--json", "--allow-empty"), 1}} {
		code, err := jsonField(c.end.stdout, "problems.0.code")
		if err != nil {
			code, _ = jsonField(c.end.stdout, "code")
		}
		if c.end.exit != c.exit || !slices.Contains(codes, code) {
			s.t.Fatalf("%s: want one of %s, but %v", damage, codes, c.end)
		}
	}
	s.ran(1)
}

func (s *tamperSite) replays() {
	s.t.Helper()
	s.pncc(s.run...).exits(0).has("replayed=true", "session="+s.session)
	s.ran(1)
}

// tamperRecords tries every nth forgery. verify's own tests try all of them on
// the proof, and the sweep all of them here.
func tamperRecords(t *testing.T, every int) {
	tamperEverywhere(t, func(s *tamperSite, nth int) {
		var stream strings.Builder
		var forgeries []string
		for _, edit := range s.files.Edits() {
			if s.path == "" && edit.String() == "receipt.json dropped" {
				continue // what is left is a session that never closed: see TestTamperUnprovenClosure
			}
			best := tamper.FitAll
			field, _, _ := strings.Cut(edit.Field, ".")
			if slices.Contains([]string{"attempt", "program", "title", "at", "ext"}, field) {
				best = tamper.FitLinks // nothing follows from these, so only a signature could tell
			}
			fitted := edit.Files.Fitted(best, s.format(), edit.Record)
			for _, fit := range []tamper.Fit{tamper.FitNothing, best} {
				if fit == best && maps.Equal(fitted, edit.Files) {
					continue
				}
				nth++
				if nth%every == 0 {
					stream.WriteString(s.commit(fmt.Sprint("refs/forged/", len(forgeries)), edit.Files.Fitted(fit, s.format(), edit.Record)))
					forgeries = append(forgeries, fmt.Sprintf("%v, %s", edit, fit))
				}
			}
		}
		s.fastImport(stream.String())
		for i, forgery := range forgeries {
			s.git("update-ref", s.ref, fmt.Sprint("refs/forged/", i))
			s.refused(forgery)
		}
		s.t.Logf("%d forgeries", len(forgeries))
		s.git("update-ref", s.ref, s.tip)
		s.replays()
	})
}

func TestTamperRecords(t *testing.T) {
	t.Parallel()
	tamperRecords(t, 37)
}

func (s *tamperSite) objectFile(id string) string {
	return filepath.Join(s.dir, ".git/objects", id[:2], id[2:])
}

// replace puts other content in a file, or for nil none, and returns what was there.
func (s *tamperSite) replace(path string, content []byte) []byte {
	s.t.Helper()
	old, err := os.ReadFile(path)
	if err == nil {
		err = os.Remove(path)
	} else if errors.Is(err, os.ErrNotExist) {
		err = nil
	}
	if err == nil && content != nil {
		err = os.WriteFile(path, content, 0o644)
	}
	if err != nil {
		s.t.Fatal(err)
	}
	return old
}

// loosen leaves each object in a file of its own.
func (p place) loosen() {
	p.sh(`aside=$(mktemp -d "$WORK/aside-XXXXXX"); mv .git/objects/pack "$aside"; mkdir .git/objects/pack
		for pack in "$aside"/pack/*.pack; do ! test -f "$pack" || git unpack-objects -q <"$pack"; done`)
}

// tamperObjects damages, on disk, the commit, each tree and each blob.
func tamperObjects(t *testing.T, every int) {
	tamperEverywhere(t, func(s *tamperSite, nth int) {
		s.loosen()
		listed := strings.Split(s.git("rev-list", "--objects", s.tip), "\n")
		file := func(i int) string { return s.objectFile(strings.Fields(listed[i%len(listed)])[0]) }
		for i, object := range listed {
			whole, _ := os.ReadFile(file(i))
			other, _ := os.ReadFile(file(i + 1))
			damages := map[string][]byte{"deleted": nil, "emptied": {}, "cut short": whole[:len(whole)/2], "swapped for another": other}
			for _, how := range slices.Sorted(maps.Keys(damages)) {
				nth++
				if nth%every == 0 {
					s.replace(file(i), damages[how])
					s.refused(object+" "+how, "OBJECT_CORRUPT")
					s.replace(file(i), whole)
				}
			}
		}
		s.replays()
	})
}

func TestTamperObjects(t *testing.T) {
	t.Parallel()
	tamperObjects(t, 11)
}

// Git calls an emptied object missing, but it is the id that we told the user.
func TestTamperReceiptByItsID(t *testing.T) {
	t.Parallel()
	s := newTamperSite(t, "job", false)
	s.loosen()
	s.pncc("inspect", "--json", "0123abcd").exits(1).has("code=NOT_FOUND")
	receipt := s.format().Blob([]byte(s.files["receipt.json"])).ID
	s.replace(s.objectFile(string(receipt)), []byte{})
	for _, ref := range []string{string(receipt), receipt.Short(), "PUB-20260102030405000-0123abcd"} {
		s.pncc("inspect", "--json", ref).exits(1).has("code=OBJECT_CORRUPT")
	}
}

// Git leaves a broken ref out of its lists. That must not read as "never ran".
func TestTamperRefs(t *testing.T) {
	t.Parallel()
	if usesReftable() {
		t.Skip("it is about loose ref files")
	}
	tamperEverywhere(t, func(s *tamperSite, _ int) {
		file := filepath.Join(s.dir, ".git", s.ref)
		for how, content := range map[string]string{
			"emptied": "", "cut short": s.tip[:20], "zeroed": strings.Repeat("0", len(s.tip)) + "\n", "at a tree": s.git("rev-parse", s.tip+"^{tree}") + "\n",
		} {
			s.replace(file, []byte(content))
			s.refused("the ref "+how, "OBJECT_CORRUPT")
		}
		s.replace(file, []byte(s.tip+"\n"))
		s.replays()
	})
}

func TestTamperUnreadable(t *testing.T) {
	t.Parallel()
	tamperEverywhere(t, func(s *tamperSite, _ int) {
		s.loosen()
		if os.Getuid() == 0 { // root may read anything
			s.sh(`chown -R 65534:65534 "$WORK"; chmod 755 "$WORK/.."`)
			s.user = &syscall.Credential{Uid: 65534, Gid: 65534}
		}
		ref := filepath.Join(s.dir, ".git", s.ref)
		paths := []string{s.objectFile(s.tip), s.objectFile(string(s.format().Blob([]byte(s.files["request.json"])).ID))}
		if !usesReftable() {
			paths = append(paths, ref, filepath.Dir(ref), filepath.Dir(filepath.Dir(ref)))
		}
		for _, path := range paths {
			s.sh("chmod 0 '" + path + "'")
			s.t.Cleanup(func() { _ = os.Chmod(path, 0o755) })
			s.refused(path+" unreadable", "OBJECT_CORRUPT")
			s.sh("chmod 755 '" + path + "'")
		}
		s.replays()
	})
}
