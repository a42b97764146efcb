package verify

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"example.com/git-pncc/internal/e2e/tamper"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// A formatVector is one key's evidence and its verdict; docs/format.md has the layout.
type formatVector struct {
	name   string
	header map[string]string
	ledger tamper.Files
	open   map[string]tamper.Files
}

func formatVectors(t testing.TB) []formatVector {
	t.Helper()
	paths, _ := filepath.Glob("testdata/keys/*.txtar")
	if len(paths) == 0 {
		t.Fatal("there are no vectors")
	}
	var vectors []formatVector
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		v := formatVector{strings.TrimSuffix(filepath.Base(path), ".txtar"), map[string]string{}, tamper.Files{}, map[string]tamper.Files{}}
		for line := range strings.Lines(string(archive.Comment)) {
			name, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
			v.header[name] = value
		}
		for name, content := range formatFiles(archive) {
			if inLedger, ok := strings.CutPrefix(name, "ledger/"); ok {
				v.ledger[inLedger] = content
				continue
			}
			session, file, _ := strings.Cut(strings.TrimPrefix(name, "open/"), "/")
			if v.open[session] == nil {
				v.open[session] = tamper.Files{}
			}
			v.open[session][file] = content
		}
		vectors = append(vectors, v)
	}
	return vectors
}

func formatFiles(archive *txtar.Archive) tamper.Files {
	files := tamper.Files{}
	for _, file := range archive.Files {
		if files[file.Name] = string(file.Data); strings.HasSuffix(file.Name, ".json") {
			files[file.Name] = strings.TrimSuffix(files[file.Name], "\n")
		}
	}
	return files
}

// session returns the ledger's directory of the session that the verdict is about.
func (v formatVector) session() tamper.Files {
	files := tamper.Files{}
	for name, content := range v.ledger {
		if file, ok := strings.CutPrefix(name, v.header["session"]+"/"); ok {
			files[file] = content
		}
	}
	return files
}

// formatStore has Git itself store the vectors of one object format.
func formatStore(t *testing.T, format string, vectors []formatVector) *refs.Store {
	var stream strings.Builder
	for _, v := range vectors {
		if v.header["object-format"] != format {
			continue
		}
		if key := v.header["key"]; len(v.ledger) > 0 {
			stream.WriteString(v.ledger.Commit("refs/pncc/ledger/"+key[:2], "", key[2:4]+"/"+key))
		}
		for session, files := range v.open {
			stream.WriteString(files.Commit("refs/pncc/open/"+session, "", ""))
		}
	}
	load := exec.Command("sh", "-ec", "git init -q --bare --object-format="+format+"; git fast-import --quiet --date-format=now")
	load.Dir, load.Env, load.Stdin = t.TempDir(), git.Environ(), strings.NewReader(stream.String())
	if out, err := load.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	repo, err := git.OpenAt(load.Dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(repo.Close)
	return refs.NewStore(repo)
}

func TestFormatKeyVectors(t *testing.T) {
	t.Parallel()
	vectors := formatVectors(t)
	for _, format := range []string{"sha1", "sha256"} {
		reader := Reader{Store: formatStore(t, format, vectors)}
		tips, err := reader.Store.Tips()
		if err != nil {
			t.Fatal(err)
		}
		for _, v := range vectors {
			if v.header["object-format"] != format {
				continue
			}
			evidence, err := reader.Key(tips, objects.Key(v.header["key"]))
			if err != nil {
				t.Fatalf("%s: %v", v.name, err)
			}
			j := Judge(evidence)
			got := map[string]string{"verdict": string(j.Verdict)}
			if j.Verdict == Invalid {
				got["code"] = string(j.Session.Err.Code)
			}
			if v.header["session"] != "" && j.Session != nil {
				got["session"] = string(j.Session.ID)
			}
			for _, field := range []string{"verdict", "code", "session"} {
				if got[field] != v.header[field] {
					t.Errorf("%s: %s is %q, want %q", v.name, field, got[field], v.header[field])
				}
			}
		}
	}
}
