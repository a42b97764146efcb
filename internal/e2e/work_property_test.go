package e2e

import (
	"bytes"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// The test plants tokens in odd places, has git pncc roll back, land or advise,
// and then looks for each token in the files and under the refs.

// oddTools are the shell functions that plant the token $2 at the path $1.
const oddTools = `
free() { mkdir -p "./$(dirname "./$1")" && rm -rf "./$1"; }
plain() { free "$1" && echo "$2" >"./$1"; }
append() { test -f "./$1" && test ! -L "./$1" && echo "$2" >>"./$1"; }
staged() { plain "$1" "$2" && git add -f -- "$1" && echo "$2-later" >"./$1"; }
intended() { plain "$1" "$2" && git add -f -N -- "$1"; }
committed() { plain "$1" "$2" && git add -f -- "$1" && git commit -qm Own; }
link() { free "$1" && ln -s "$2" "./$1"; }
folder() { free "$1" && plain "$1/deep/file" "$2"; }
ignored() { free "$1" && plain "$1/file.o" "$2"; }
untracked() { git rm -rqf --cached --ignore-unmatch -- "$1"; plain "$1" "$2" && echo "/$1" >>"$(git rev-parse --git-common-dir)/info/exclude"; }
hiding() { folder "$1" "$2" && echo deep >"./$1/.gitignore"; }
forbidden() { free "$1" && plain "$1/git~1/file" "$2"; }
unborn() { folder "$1" "$2" && git init -q "./$1"; }
nested() { unborn "$1" "$2" && git -C "./$1" add . && git -C "./$1" commit -qm Inner && rm "./$1/deep/file"; }
assumed() { git update-index --assume-unchanged -- "$1" && append "$1" "$2"; }
skipped() { git update-index --skip-worktree -- "$1" && append "$1" "$2"; }
inside() { test -e lib/.git && (cd lib && "$@"); }
export GIT_LITERAL_PATHSPECS=1
`

// oddPaths are tracked at the start, but for the last three.
var oddPaths = []string{"README", "dir/a", "dir", "link", "lib", `"$(printf -- '-a\n"b \377*')"`, "new", "dir/new", "top.o"}

var oddKinds = strings.Fields("plain append staged intended committed link folder ignored untracked hiding forbidden unborn nested assumed skipped")

type oddTree struct {
	place
	random *rand.Rand
	tokens int
}

// plant returns a script that makes n odd things. One that does not fit the tree as it is by then is skipped.
func (o *oddTree) plant(n int, kinds []string) string {
	script := oddTools
	for range n {
		o.tokens++
		step := fmt.Sprintf("%s %s token-%d-", kinds[o.random.IntN(len(kinds))], oddPaths[o.random.IntN(len(oddPaths))], o.tokens)
		if o.random.IntN(5) == 0 {
			step = "inside " + step
		}
		script += step + " 2>/dev/null || true\n"
	}
	o.t.Log(strings.TrimPrefix(script, oddTools))
	return script
}

var oddToken = regexp.MustCompile(`token-\d+-(later)?`)

// find returns the tokens in the world's files, and those that the refs, stashes
// and indexes of its repositories reach. Other reflogs expire, and do not count.
func (o *oddTree) find() map[string]bool {
	o.t.Helper()
	var all bytes.Buffer
	visit := func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		inGitDir := strings.Contains(path, "/.git/")
		switch {
		case inGitDir && entry.Name() == "objects":
			all.WriteString(o.with("GIT_DIR="+filepath.Dir(path), "GIT_WORK_TREE="+o.root).at(".").sh(
				`git rev-list --objects --no-object-names --all --indexed-objects $(git rev-list -g refs/stash -- 2>/dev/null) | git cat-file --batch`))
			return filepath.SkipDir
		case inGitDir || entry.IsDir():
		case entry.Type() == fs.ModeSymlink:
			target, err := os.Readlink(path)
			all.WriteString(target)
			return err
		default:
			data, err := os.ReadFile(path)
			all.Write(data)
			return err
		}
		return nil
	}
	if err := filepath.WalkDir(o.root, visit); err != nil {
		o.t.Fatal(err)
	}
	found := map[string]bool{}
	for _, token := range oddToken.FindAllString(all.String(), -1) {
		found[token] = true
	}
	return found
}

// follow types the commands that each refusal advises, until the request is answered.
func (o *oddTree) follow(request func() ending) {
	o.t.Helper()
	for range 6 {
		end := request()
		if end.exit == 0 {
			return
		}
		script := end.advised(shellScript)
		typed := o.command("sh", "-c", script).start().wait()
		o.t.Log(typed)
		if strings.Contains(typed.stdout, "CONFLICT") {
			return // The merge has begun, and the rest is the user's to decide.
		}
	}
	o.t.Fatal("the advice leads nowhere")
}

// pausing makes a command wait at its end, so that the test can see what it has left.
const pausing = `touch "$WORK/paused"; until test -e "$WORK/resume"; do sleep 0.02; done; `

// runPaused runs a script, and returns the tokens that there were once it and meanwhile had ended.
func (o *oddTree) runPaused(script, exit, meanwhile string, flags ...string) (request []string, before map[string]bool) {
	request = attemptArgs(script+pausing+"exit "+exit, append(flags, "--id", "job")...)
	running := o.start(request...)
	o.await("paused")
	o.sh(meanwhile)
	before = o.find()
	o.at(".").write("resume", "")
	o.t.Log(running.wait())
	return request, before
}

// oddOperations each return the tokens that must be kept.
var oddOperations = []func(*oddTree) map[string]bool{
	func(o *oddTree) map[string]bool { // a rollback, and the advice for what it leaves
		_, before := o.runPaused(o.plant(5, oddKinds), "3", "", "--rollback")
		if o.pncc("abandon", "--rollback", "job").exit != 0 {
			o.pncc("abandon", "job")
		}
		o.follow(func() ending { return o.pncc("run", "--", "true") })
		return before
	},
	func(o *oddTree) map[string]bool { // the advice for a dirty tree
		o.sh(o.plant(5, oddKinds))
		before := o.find()
		o.follow(func() ending { return o.pncc("run", "--", "true") })
		return before
	},
	func(o *oddTree) map[string]bool { // a landing among the user's edits
		theirs := strings.ReplaceAll(o.plant(4, []string{"plain", "link", "folder"}), "inside ", "") + "git add -fA; "
		request, before := o.runPaused(theirs, "0", o.plant(4, oddKinds), "--isolate")
		again := append([]string{"run", "--restore", "--allow-descendant"}, request[1:]...)
		o.follow(func() ending { return o.pncc(again...) })
		return before
	},
	func(o *oddTree) map[string]bool { // the end of a temporary tree
		_, before := o.runPaused(o.plant(4, oddKinds), "3", "", "--isolate")
		o.pncc("abandon", "job")
		return before
	},
}

func oddTreesLoseNothing(t *testing.T, from, to int) {
	for seed := from; seed < to; seed++ {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			o := &oddTree{place: newRepo(t), random: rand.New(rand.NewPCG(uint64(seed), 0))}
			o.sh(oddTools + `plain dir/a a; link link README; plain ` + oddPaths[5] + ` odd; echo '*.o' >.gitignore; git add -A; git commit -qm Odd
				unset GIT_LITERAL_PATHSPECS; ` + workSubmodule)
			before := oddOperations[seed%len(oddOperations)](o)
			after := o.find()
			for token := range before {
				if !after[token] {
					t.Errorf("%s is lost", token)
				}
			}
		})
	}
}

func TestOddTreesLoseNothing(t *testing.T) {
	t.Parallel()
	oddTreesLoseNothing(t, 0, 8)
}
