package checkout

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/sys/cache"
	"example.com/git-pncc/internal/sys/notice"
	"example.com/git-pncc/objects"
)

const listFiles = "echo $(find . -name .git -prune -o -type f -print | LC_ALL=C sort)"

func TestCheckoutIsARepositoryOfItsOwn(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		t.Setenv("GIT_DEFAULT_HASH", format)
		p := newProject(t, "mkdir src; echo a >src/a.go; echo b >src/b.md; echo c >c; echo x >.gitignore")
		p.commit("git remote add origin /nowhere")
		p.paths = []string{"/src/", "!*.md"}
		before := describe(p.top)
		p.expect(listFiles, "./.gitignore ./src/a.go")
		p.expect("git rev-list --count HEAD; git status --porcelain; git diff-index HEAD; git remote; git ls-files", "2\n.gitignore\nsrc/a.go")
		p.run("git config core.hooksPath .husky; echo z >z; git add z; git commit -qm z; git tag t; git gc -q --prune=now")
		p.expect("git rev-list --count --all; git config core.hooksPath || git status --porcelain", "2")
		p.run("rm -rf .git; ln -s '" + p.top + "/.git' .git; rm -r src; ln -s '" + p.top + "/src' src")
		p.expect(listFiles, "./.gitignore ./src/a.go")
		if describe(p.top) != before {
			t.Error("the user's repository changed")
		}
	}
}

func TestOnlyWhatDiffersIsWritten(t *testing.T) {
	p := newProject(t, "mkdir d e; echo 1 | tee a b d/c e/f")
	c := must(p.start())
	c.Release()
	written := func(change string) (names string) {
		before := map[string]stamp{}
		files := []string{"a", "b", "d/c", "e/f"}
		for _, name := range files {
			before[name] = stampAt(filepath.Join(c.Dir, name))
		}
		p.commit(change)
		p.run("git status --porcelain")
		for _, name := range files {
			if stampAt(filepath.Join(c.Dir, name)) != before[name] {
				names += name + " "
			}
		}
		return names
	}
	for change, want := range map[string]string{"": "", "echo 2 >a": "a ", "chmod +x b": "b ", "echo '* eol=crlf' >d/.gitattributes": "d/c "} {
		if got := written(change); got != want {
			t.Errorf("after %q, these were written: %s", change, got)
		}
	}
	p.expect("cat d/c e/f", "1\r\n1")
	p.commit("git config filter.x.smudge 'sed s/1/x/'; echo 'f filter=x' >.gitattributes")
	p.expect("cat e/f", "x")
	sh(p.top, "git config filter.x.smudge 'sed s/1/y/'")
	p.expect("cat e/f", "y")
}

func TestSetupRunsOnlyWhenItMust(t *testing.T) {
	p := newProject(t, "echo 1 | tee lock main; echo deps >.gitignore")
	p.setupPaths = []string{"/lock"}
	p.setup = "test ! -e main; mkdir deps; cp lock deps/v"
	version := "1"
	p.tools = func() (string, error) { return version, nil }
	p.run("echo junk >deps/junk")
	p.commit("echo 2 >main")
	p.spec.Check = "another"
	p.expect("cat main deps/*", "2\n1")
	p.expectSetups(1)

	for name, cause := range map[string]func(){
		"its files change": func() { p.commit("echo 2 >lock") },
		"a tool changes":   func() { version = "2" },
		"a check edits":    func() { p.run("cp -p deps/v old; echo 9 >deps/v; touch -r old deps/v") },
		"a check deletes":  func() { p.run("rm deps/v") },
		"a check is lost":  func() { must(p.start()).Release() },
		"a check is killed": func() {
			c := must(p.start())
			check(c.Finish(true))
			c.Release()
		},
		"its file was hidden": func() {
			p.commit("mkdir deps; echo tracked >deps/v; git add -f deps")
			p.expect("cat deps/v", "tracked")
			p.commit("rm -r deps")
		},
	} {
		p.setups = 0
		cause()
		want := sh(p.top, "cat lock")
		p.expect("cat deps/*", want)
		p.expect("cat deps/*", want)
		if p.setups != 1 {
			t.Errorf("when %s, setup runs %d times", name, p.setups)
		}
	}
}

func TestSetupWithoutPathsRunsForEachContent(t *testing.T) {
	p := newProject(t, "echo 1 >main")
	p.setup = "cp main built; echo spoilt >main"
	p.expect("cat main built", "1\n1")
	p.run("true")
	p.commit("echo 2 >main")
	p.expect("cat main built", "2\n2")
	p.expectSetups(2)
}

func TestLinksToAStoreDoNotRunSetupAgain(t *testing.T) {
	p := newProject(t, "echo 1 >main; echo 1 >../store")
	p.setup = "echo 1 >" + p.base + "/store; ln " + p.base + "/store dep"
	p.run("true")
	sh(p.base, "ln store another-checkout")
	p.run("cp -p dep old; echo 2 >dep; touch -r old dep")
	p.expectSetups(1)
	p.expect("cat dep", "1")
}

func TestKeep(t *testing.T) {
	p := newProject(t, "echo 1 | tee lock main; printf 'deps\\nout/\\n' >.gitignore")
	p.spec.Keep = []string{"deps/.cache", "out/a/b"}
	p.setup = "mkdir -p deps; touch deps/$(cat lock)"
	p.run("mkdir -p deps/.cache out/a; touch deps/.cache/k out/a/b out/a/c out/d")
	p.commit("echo 2 >lock")
	p.expect(listFiles, "./.gitignore ./deps/.cache/k ./deps/2 ./lock ./main ./out/a/b")
	p.spec.Redo.All = true
	p.expect(listFiles, "./.gitignore ./deps/2 ./lock ./main")

	sh(p.top, "echo private >.git/info/exclude")
	p.commit("echo main >>.gitignore")
	repo := must(git.OpenAt(p.top))
	defer repo.Close()
	for _, kept := range []string{"private", "main", "main/x"} {
		paths := []policy.Path{{Pattern: "deps", Place: "first"}, {Pattern: kept, Place: "second"}}
		err := RequireIgnored(repo, must(repo.Head()).Tree, "keep", paths)
		if !errors.Is(err, objects.PolicyInvalid) || !strings.Contains(err.Error(), "second") {
			t.Errorf("keeping %s gave %v", kept, err)
		}
	}
}

func TestSubmodules(t *testing.T) {
	p := newProject(t, `
		for name in inner lib; do git init -q ../$name; echo 1 >../$name/$name.c; git -C ../$name add .; git -C ../$name commit -qm 1; done
		git -C ../lib submodule -q add ../inner; git -C ../lib commit -qm 2
		git submodule -q add ../lib vendor/lib; git submodule -q update --init --recursive; echo 1 >main`)
	const all = "./.gitmodules ./vendor/lib/.gitmodules ./vendor/lib/inner/inner.c ./vendor/lib/lib.c"
	p.paths = []string{"/vendor/"}
	sh(p.top, "git clone -q . ../clone; echo edited >vendor/lib/lib.c")
	p.expect(listFiles+"; git status --porcelain; cat vendor/lib/lib.c; git -C vendor/lib rev-list --count HEAD", all+"\n1\n1")

	p.spec.Redo.All = true
	sh(p.top, "git submodule -q deinit -f --all; mv ../lib ../away")
	p.expect(listFiles, all)

	p.top = filepath.Join(p.base, "clone")
	_ = p.expectRefusal(objects.GitFailed)
	sh(p.base, "mv away lib")
	before := describe(p.top)
	p.expect(listFiles, all)
	if describe(p.top) != before {
		t.Error("fetching a submodule changed the user's repository")
	}
	p.commit("git config -f .gitmodules submodule.vendor/lib.update none")
	p.spec.Redo.All = false
	p.expect(listFiles+"; ls -A vendor vendor/lib", "./.gitmodules\nvendor:\nlib\n\nvendor/lib:")
}

func TestFiltersRunInTheUsersRepository(t *testing.T) {
	p := newProject(t, `
		echo 'tr a-z A-Z' >.git/key
		git config filter.x.smudge 'sh .git/key | sh "$(git rev-parse --git-dir)/key"'; git config filter.x.clean 'tr A-Z a-z'; git config filter.x.required true
		echo 'secret filter=x' >.gitattributes; echo PLAIN >secret`)
	p.expect("cat secret; touch secret; git status --porcelain", "PLAIN")
	sh(p.top, "mv .git/key .git/lost")
	_ = p.expectRefusal(objects.GitFailed)
	sh(p.top, "mv .git/lost .git/key")
	p.expect("cat secret", "PLAIN")
}

func TestRealFilters(t *testing.T) {
	for program, script := range map[string]string{
		"git-lfs":   "git lfs install --local; git lfs track secret",
		"git-crypt": "git-crypt init; echo 'secret filter=git-crypt' >.gitattributes",
	} {
		t.Run(program, func(t *testing.T) {
			if _, err := exec.LookPath(program); err != nil {
				t.Skip(err)
			}
			p := newProject(t, script+"; echo plain >secret")
			p.expect("ls; cat secret; touch secret; git status --porcelain", "secret\nplain")
		})
	}
}

func TestSparsePartialCloneAndItsLinkedWorktree(t *testing.T) {
	p := newProject(t, "mkdir a b; for f in a/1 b/2 b/3; do echo $f >$f; done; git config uploadpack.allowFilter true")
	sh(p.base, `git clone -q --filter=blob:none --sparse --config core.splitIndex=true "file://$PWD/repo" clone
		git -C clone worktree add -q ../linked`)
	p.top = filepath.Join(p.base, "linked")
	const countPacks = "ls clone/.git/objects/pack/*.pack | wc -l"
	before := sh(p.base, "echo $(($("+countPacks+") + 1))")
	p.expect("cat */*; git status --porcelain", "a/1\nb/2\nb/3")
	if got := sh(p.base, countPacks); got != before {
		t.Errorf("the blobs did not come in one fetch: %s packs", got)
	}
}

func TestBareRepository(t *testing.T) {
	p := newProject(t, "echo 1 >a")
	sh(p.base, "git clone -q --bare repo bare")
	p.top = filepath.Join(p.base, "bare")
	p.expect("cat a; git status --porcelain", "1")
}

func TestChildrenHoldTheCheckout(t *testing.T) {
	p := newProject(t, "echo 1 >a")
	first := must(p.start())
	child := exec.Command("cat")
	input := must(child.StdinPipe())
	check(child.Start())
	if len(must(filepath.Glob("/proc/self/fd"))) > 0 && !strings.Contains(sh("/", fmt.Sprintf("ls -l /proc/%d/fd", child.Process.Pid)), first.slot.Path) {
		t.Error("the child does not have the lock")
	}
	if p.run("pwd") == first.Dir {
		t.Error("two checks share a checkout")
	}
	check(errors.Join(input.Close(), child.Wait()))
	first.Release()
}

func TestDamagedSlot(t *testing.T) {
	p := newProject(t, "echo 1 >a; echo k >.gitignore")
	p.spec.Keep = []string{"k"}
	p.run("touch k")
	for _, damage := range []string{"echo junk >../manifest", "for f in ../index-*; do echo junk >$f; touch $f.lock; done"} {
		p.run("echo 2 >a; touch stray; " + damage)
		p.expect("cat a; ls; git status --porcelain", "1\na\nk")
	}
	p.run(`cd ..; rm -r work; ln -s "` + p.top + `" work`)
	p.expect("ls; test ! -L ../work", "a")
}

func TestDeletedCacheGivesNoVerdict(t *testing.T) {
	p := newProject(t, "echo 1 >a")
	first := must(p.start())
	defer first.Release()
	check(os.RemoveAll(filepath.Join(p.base, "cache")))
	p.expect("cat a", "1")
	if first.Finish(false) == nil {
		t.Error("the check lost its files, and Finish accepts it")
	}
	p.setup = "rm -r '" + p.base + "/cache'"
	_ = p.expectRefusal(objects.WriteFailed)
}

func TestCacheInsideTheWorkTreeIsRefused(t *testing.T) {
	p := newProject(t, "ln -s repo ../link")
	repo := must(git.OpenAt(p.top))
	defer repo.Close()
	_, err := Acquire(repo, must(cache.Locate(p.base+"/link/.cache", repo.CommonDir)), Spec{}, notice.Sink{})
	if !errors.Is(err, objects.BadUsage) {
		t.Errorf("got %v", err)
	}
}
