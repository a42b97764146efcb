package refs_test

import (
	"os"
	"strings"
	"testing"

	"example.com/git-pncc/internal/e2e/gittest"
	"example.com/git-pncc/objects"
)

func TestAPinKeepsThousandsOfCommits(t *testing.T) {
	store := gittest.New(t)
	gittest.Sh(t, store.Repo.Top, `for n in $(seq 2500); do
		printf 'commit refs/heads/a\ncommitter A <a@example.com> %s +0000\ndata 0\nfrom refs/heads/main^0\n\n' $n
		done | git fast-import --quiet; git update-ref -d refs/heads/a
		git cat-file --batch-all-objects --batch-check | sed -n 's/ commit.*//p' >../commits`)
	listed, err := os.ReadFile(store.Repo.Top + "/../commits")
	gittest.Must(t, err)
	var commits []objects.ID
	for id := range strings.FieldsSeq(string(listed)) {
		commits = append(commits, objects.ID(id))
	}
	start, err := store.Repo.Head()
	gittest.Must(t, err)
	// The second pin shares most of the first, and a tree is no parent of it.
	gittest.Must(t, store.SetPin("0123456789abcdef-00000001", start, commits[1:]))
	gittest.Must(t, store.SetPin("0123456789abcdef-00000002", start, append(commits, start.Tree)))
	gittest.Sh(t, store.Repo.Top, `git update-ref -d refs/pncc/pin/0123456789abcdef-00000001
		git reflog expire --expire=now --all; git gc -q --prune=now
		test "$(git cat-file --batch-check <../commits | grep -c commit)" = 2501`)
}
