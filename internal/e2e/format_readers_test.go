package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	gogit "github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// formatRepo has every kind of ref that we write without a remote.
func formatRepo(t *testing.T) place {
	t.Helper()
	repo := newRepo(t)
	repo.pncc("run", "--id", "fix-42", "--keep-output", "--record-args", "--", "sh", "-c", "echo edit >>README; echo done").exits(0)
	repo.pncc("run", "--id", "修复", "--rollback", "--", "sh", "-c", "echo half >>README; exit 3").exits(3)
	repo.pncc("revoke", "修复").exits(0)
	repo.pncc("run", "--id", "open", "--", "sh", "-c", "echo half >>README; exit 3").exits(3)
	return repo
}

func TestFormatOtherReaders(t *testing.T) {
	t.Parallel()
	repo := formatRepo(t)
	if said := repo.sh("git fsck --strict --no-dangling 2>&1"); said != "" {
		t.Errorf("git fsck says: %s", said)
	}
	if got := repo.sh("git for-each-ref --format='%(objecttype) %(refname:rstrip=1)' refs/pncc | sort -u | xargs"); got !=
		"commit refs/pncc/checkpoint commit refs/pncc/kept commit refs/pncc/ledger commit refs/pncc/open commit refs/pncc/salvage" {
		t.Errorf("the refs are: %s", got)
	}
	if usesSHA256() || usesReftable() {
		return // go-git reads neither
	}
	second, err := gogit.PlainOpen(repo.dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range strings.Fields(repo.git("for-each-ref", "--format=%(refname)", "refs/pncc")) {
		id, err := second.ResolveRevision(plumbing.Revision(name))
		if err != nil {
			t.Fatal(err)
		}
		commit, err := second.CommitObject(*id)
		if err != nil {
			t.Fatal(err)
		}
		files, err := commit.Files()
		if err != nil {
			t.Fatal(err)
		}
		var theirs strings.Builder
		err = files.ForEach(func(file *object.File) error {
			content, err := file.Contents()
			theirs.WriteString(file.Name + "\n" + content + "\n")
			return err
		})
		gits := repo.sh("git ls-tree -r --format='%(path)%x0a%(objectname)' " + name + ` | while read -r path && read -r id; do echo "$path"; git cat-file -p "$id"; echo; done`)
		if err != nil || gits == "" || strings.TrimSpace(theirs.String()) != gits {
			t.Errorf("%s: go-git reads %q, and Git %q: %v", name, theirs.String(), gits, err)
		}
	}
}

// The manual's way of reading a ledger with plain Git works as printed.
func TestFormatManualRecipe(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile(filepath.Join(projectDir, "docs/format.md"))
	recipe := regexp.MustCompile("(?s)## Reading with plain Git.*?```sh\n(.*?)```").FindSubmatch(manual)
	if recipe == nil {
		t.Fatalf("docs/format.md has no recipe: %v", err)
	}
	repo := newRepo(t)
	repo.pncc("run", "--id", "fix-42", "--", "false").exits(1)
	printed := repo.sh(string(recipe[1]))
	for _, want := range []string{"/journal/000006.json", `"status":"FAILED"`, `"type":"DORMANT"`} {
		if !strings.Contains(printed, want) {
			t.Errorf("the recipe does not print %s:\n%s", want, printed)
		}
	}
}
