package e2e

import (
	"strings"
	"testing"
)

// Each case makes a request in a state that gets a refusal, types what that
// advises, and then requires the request to be answered.
func TestAdviceLeadsOn(t *testing.T) {
	t.Parallel()
	const (
		job     = "git pncc run --id job -- touch work"
		ignored = "echo .env >.git/info/exclude; echo precious >.env; "
		// The user moves the branch while the command runs.
		movesOther = `sh -c 'touch work; cd "$0"; git branch -f other "$(git commit-tree -p HEAD -m Later HEAD^{tree})"' "$PWD"`
		// The receipt is written, and a hook keeps it out of the ledger.
		unbound = `printf '#!/bin/sh\n! grep -q refs/pncc/ledger' >.git/hooks/reference-transaction; chmod +x .git/hooks/reference-transaction
			` + job + ` || rm .git/hooks/reference-transaction; `
	)
	for name, c := range map[string]struct{ state, request, from, after string }{
		"no commit": {"git update-ref -d HEAD", job, "git commit", "git cat-file -e HEAD:README"},
		"HEAD has left the checkpoint": {
			ignored + `printf '#!/bin/sh\ntouch stray' >.git/hooks/post-commit; chmod +x .git/hooks/post-commit
			` + job + ` || rm .git/hooks/post-commit; git add stray; git commit -qm Later`,
			"git pncc checkpoint job", "git switch", "test -e stray; grep precious .env; git symbolic-ref HEAD",
		},
		"HEAD has left an unbound receipt": {unbound + "git commit -q --allow-empty -m Later", "git pncc recover job", "git switch", "git log main | grep Later"},
		"an edit beside an unbound receipt": {
			unbound + "git update-index --skip-worktree README; echo precious >README", "git pncc recover job", "git -C", "git stash show -p | grep precious",
		},
		"rollback after abandon": {
			"git pncc run --id job -- sh -c 'echo precious >work; exit 3' || git pncc abandon job",
			"git pncc abandon --rollback job", "git stash", "git stash pop; grep precious work",
		},
		"what a rollback leaves": {
			"git pncc run --id job -- sh -c 'git init -q app; exit 3' || true",
			"git pncc inspect job | grep -q ABANDONED || git pncc abandon --rollback job", "git pncc abandon", "test -d app/.git",
		},
		"damaged output": {
			`git pncc run --id job --branch new --keep-output -- sh -c 'echo out; touch work'; git branch -qD new
			git update-ref "$(git for-each-ref --format='%(refname)' refs/pncc/kept)" "$(git commit-tree -m Wrong "$(printf '100644 blob %s\toutput\n' "$(git rev-parse HEAD:README)" | git mktree)")"`,
			"git pncc run --id job --branch new --restore -- sh -c 'echo out; touch work'", "git update-ref", "git for-each-ref refs/pncc/checkpoint | grep .",
		},
		"a branch that has moved": {
			"git branch other; " + ignored + "git pncc run --id job --onto other -- " + movesOther + " || true",
			"git pncc run --id job --onto other --allow-descendant -- " + movesOther,
			"git (?:switch|merge)", "git cat-file -e other:work; ! git cat-file -e main:work",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := newRepo(t)
			repo.sh(c.state)
			request := func() ending { return repo.command("sh", "-c", c.request).start().wait() }
			end := request()
			for round := 0; round == 0 || end.exit != 0; round++ {
				if round == 2 {
					t.Fatalf("the advice leads nowhere: %v", end)
				}
				command, _, _ := strings.Cut(end.advised(c.from), ", ")
				repo.sh(strings.ReplaceAll(command, "; then ", "; "))
				end = request()
			}
			repo.sh(c.after)
		})
	}
}
