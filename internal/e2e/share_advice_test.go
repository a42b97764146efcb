package e2e

import (
	"regexp"
	"strings"
	"testing"
)

// typeAdvice runs the command that output advises, from the words that from matches.
func (p place) typeAdvice(output, from string) string {
	p.t.Helper()
	command := regexp.MustCompile(`(?m)(` + from + `.*?)(?:, |; | lists |$)`).FindStringSubmatch(output)
	if command == nil {
		p.t.Fatalf("want advice with %q, but got:\n%s", from, output)
	}
	return p.sh(command[1])
}

func TestAdviceToUnsetARefspecKeepsTheOthers(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	repo.sh("git init -q --bare ../origin.git; git remote add origin ../origin.git; git config --add remote.origin.push HEAD")
	before := repo.git("config", "--local", "--list")
	for key, value := range map[string]string{"fetch": "+refs/*:refs/*", "push": "refs/pncc/*", "mirror": "true"} {
		repo.git("config", "--add", "remote.origin."+key, value)
		repo.typeAdvice(repo.pncc("doctor").exits(1).stdout, "git config --fixed-value")
		if after := repo.git("config", "--local", "--list"); after != before {
			t.Fatalf("the settings were:\n%s\nand are:\n%s", before, after)
		}
	}
	repo.pncc("doctor").exits(0)
}

// The branch has no upstream, and the remote's commit has a file that is ignored here.
func TestAdviceToPullKeepsAnIgnoredFile(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	repo.sh(`git clone -q --bare . ../origin.git; git remote add origin ../origin.git; git clone -q ../origin.git ../other
		(cd ../other; echo theirs >.env; git add .env; git commit -qm Theirs; git push -q)
		mkdir -p .git/info; echo .env >.git/info/exclude; echo precious >.env; touch ours; git add ours; git commit -qm Ours`)
	repo.typeAdvice(repo.pncc("publish").exits(1).stderr, "mv -v")
	repo.typeAdvice(repo.pncc("publish").exits(1).stderr, "git pull")
	repo.pncc("publish").exits(0)
	repo.sh("grep precious ../repo.aside.*/.env; grep theirs .env; git -C ../origin.git cat-file -e main:ours")
}

func TestAdviceToLookForLostCommitsFindsTheReceipts(t *testing.T) {
	t.Parallel()
	if usesReftable() {
		t.Skip("reftable has no file for a ref")
	}
	_, clones := shareClones(t, 1)
	clone := clones[0]
	clone.pncc(shareRun(count)...).exits(0)
	clone.pncc("run", "--id", shareNeighbour, "--", "true").exits(0)
	unpushed := clone.git("for-each-ref", "--format=%(objectname)", "refs/pncc/ledger")
	clone.sh(shareFiles + "echo garbage >.git/$shard")
	listed := clone.typeAdvice(clone.pncc("sync", "--repair").exits(0).stderr, "git fsck")
	if !strings.Contains(listed, "commit "+unpushed) {
		t.Fatalf("want %s among:\n%s", unpushed, listed)
	}
}

// The submodule's remote is there only while the advice is typed.
func TestAdviceToUpdateASubmoduleLetsTheCheckRun(t *testing.T) {
	t.Parallel()
	repo := newChecked(t, "[check.test]\nrun = 'test -e lib/README'\n")
	repo.sh(`(mkdir ../lib; cd ../lib; ` + firstCommit + `)
		git -c protocol.file.allow=always submodule add -q "$WORK/lib" lib; git commit -qm Lib; git clone -q . ../clone`)
	clone := repo.at("clone")
	clone.write("README", "precious\n")
	clone.sh("mv ../lib ../away")
	refused := clone.pncc("check").exits(125)
	clone.sh("mv ../away ../lib")
	clone.with("GIT_ALLOW_PROTOCOL=file").typeAdvice(refused.stderr, "git submodule")
	clone.sh("mv ../lib ../away")
	clone.pncc("check").exits(0)
	clone.sh("grep precious README")
}

func TestAdviceToRevokeWhatIsDamagedFreesTheRequest(t *testing.T) {
	t.Parallel()
	const job = count + `; test -e "$WORK/mended" || { touch work; exit 3; }`
	for name, damage := range map[string]string{
		"a receipt": `git pncc run --id job --rollback -- sh -c '` + job + `' || true
			` + shareFiles + "spoil $blob garbage",
		"an open session": `git pncc run --id job -- sh -c '` + job + `' || rm work
			git update-ref "$(git for-each-ref --format='%(refname)' refs/pncc/open)" HEAD`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := newRepo(t)
			repo.sh(damage + `; touch "$WORK/mended"`)
			request := []string{"run", "--id", "job", "--", "sh", "-c", job}
			refused := repo.pncc(request...).exits(125)
			repo.ran(1)
			repo.typeAdvice(refused.stderr, `git pncc revoke \S+ --reason damaged`)
			repo.pncc(request...).exits(0)
			repo.ran(2)
		})
	}
}
