package checkout

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy/fileset"
	"example.com/git-pncc/objects"
)

func TestKeptCheckoutEqualsAFreshOne(t *testing.T) { runHistories(t, 0, 2, 20) }

func runHistories(t *testing.T, firstSeed, seeds uint64, steps int) {
	for seed := firstSeed; seed < firstSeed+seeds; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			h := newHistory(t, seed)
			for range steps {
				h.step()
			}
		})
	}
}

// randomSetup writes down what it sees, so that a stale run shows. It also
// writes where tracked files come and go, and edits one.
const randomSetup = `seen=$(find . \( -name .git -o -name kept \) -prune -o -type f -print | sort | xargs cksum)
	mkdir -p deps/x b; echo "$seen" | tee deps/x/seen b/a c lock >/dev/null; ln -s ../a deps/link; chmod 700 deps/x`

// damages are what a check may do to the path $p. Many fail, which is as good.
var damages = []string{
	`echo more >>$p`, `rm -rf $p`, `chmod 0 $p`, `chmod -R a-w $p`, `chmod +x $p`, `mkdir -p $p/empty`, `mkfifo $p`,
	`touch -r $p .time; printf X | dd of=$p conv=notrunc; touch -r .time $p`,
	`git update-index --assume-unchanged $p; echo hidden >$p`,
	`rm -rf $p; echo file >$p`, `rm -rf $p; mkdir $p; echo inner >$p/a`, `rm -rf $p; ln -s $OUTSIDE $p`, `mv $p moved`,
	`git init $p`, `echo '* eol=crlf' >$p/.gitattributes`, `echo new >$p; git add -A; git commit -m damage`,
	`rm -rf .git`, `echo junk >.git/index`, `git config core.worktree $OUTSIDE; git config core.autocrlf true`,
	`rm -rf mod/.git`, `mkdir -p kept; chmod 0 .`,
}

// A history takes one kept checkout through random commits and random damage.
type history struct {
	*project
	random  *rand.Rand
	repo    *git.Repo
	files   map[string]objects.Entry
	pending []objects.Object
	// library holds the commits of the submodule at mod.
	library []string
	log     []string
}

func newHistory(t *testing.T, seed uint64) *history {
	h := &history{project: newProject(t, ""), random: rand.New(rand.NewPCG(seed, 0)), files: map[string]objects.Entry{}}
	h.library = strings.Fields(sh(h.top, `mkdir ../outside; echo safe >../outside/a; git init -q mod; cd mod
		save() { git -c core.safecrlf=false add -A; git commit -qm x; }
		echo 1 | tee a b >/dev/null; save; rm a; mkdir a; echo 2 >a/a; save; echo '* eol=crlf' >.gitattributes; save; git rev-list HEAD`))
	h.repo = must(git.OpenAt(h.top))
	t.Cleanup(h.repo.Close)
	h.put(".gitignore", filemode.Regular, "kept\n")
	h.put(".gitmodules", filemode.Regular, "[submodule \"mod\"]\npath = mod\n")
	h.put("lock", filemode.Regular, "0\n")
	h.spec.Keep = []string{"kept"}
	if seed%4 != 1 {
		h.setup = randomSetup
		h.setupPaths = []string{"/lock"}
	}
	return h
}

func pick[T any](h *history, items ...T) T { return items[h.random.IntN(len(items))] }

func (h *history) randomPath() string {
	file := pick(h, "a", "a", "b", "b", "c", "deps", "mod")
	for range h.random.IntN(3) {
		file += "/" + pick(h, "a", "b", "x", "seen")
	}
	return file
}

// remove takes out what stands at file, below it or in its way.
func (h *history) remove(file string) {
	maps.DeleteFunc(h.files, func(other string, _ objects.Entry) bool {
		return strings.HasPrefix(other+"/", file+"/") || strings.HasPrefix(file, other+"/")
	})
}

func (h *history) put(file string, mode filemode.FileMode, content string) {
	h.remove(file)
	id := objects.ID(content)
	if mode != filemode.Submodule {
		blob := h.repo.Format.Blob([]byte(content))
		h.pending = append(h.pending, blob)
		id = blob.ID
	}
	h.files[file] = objects.Entry{Mode: mode, Name: path.Base(file), ID: id}
	h.log = append(h.log, fmt.Sprintf("put %s %v %q", file, mode, content))
}

func (h *history) change() {
	switch file := h.randomPath(); h.random.IntN(12) {
	case 0, 1:
		h.remove(file)
		h.log = append(h.log, "remove "+file)
	case 2:
		h.put(file, filemode.Symlink, pick(h, "a", "missing"))
	case 3:
		h.put(path.Join(path.Dir(file), ".gitattributes"), filemode.Regular, pick(h, "[abx] eol=crlf\n", "a -text\n", "# none\n"))
	case 4, 5:
		h.put("mod", filemode.Submodule, pick(h, h.library...))
	case 6:
		h.put("lock", filemode.Regular, pick(h, "0\n", "1\n"))
	default:
		h.put(file, pick(h, filemode.Regular, filemode.Executable), pick(h, "1\n", "2\n"))
	}
}

func (h *history) tree(dir string) objects.ID {
	var entries objects.Tree
	for _, file := range slices.Sorted(maps.Keys(h.files)) {
		rest, inside := strings.CutPrefix(file, dir)
		name, _, nested := strings.Cut(rest, "/")
		if inside && !nested {
			entries = append(entries, h.files[file])
		} else if inside && entries.Find(name).ID == "" {
			entries = append(entries, objects.Entry{Mode: filemode.Dir, Name: name, ID: h.tree(dir + name + "/")})
		}
	}
	tree := h.repo.Format.Tree(entries)
	h.pending = append(h.pending, tree)
	return tree.ID
}

func (h *history) step() {
	for range h.random.IntN(4) {
		h.change()
	}
	h.root = h.tree("")
	h.paths = pick(h, nil, nil, nil, []string{"!/b/"}, []string{"a", "/mod", "!x"})
	h.log = append(h.log, fmt.Sprint("check ", h.paths))
	check(h.repo.NewWriter().Write(h.pending))
	h.pending = nil

	c := must(h.start())
	defer c.Release()
	skip := []string{".git", "mod/.git", "kept"}
	got := describe(c.Dir, skip...) + sh(c.Dir, "git status --porcelain --untracked-files=no; cat "+h.base+"/outside/*")
	if want := describe(h.fresh(), skip...) + "safe"; got != want {
		h.t.Fatalf("after\n%s\nthe checkout holds\n%s\nand a fresh one\n%s", strings.Join(h.log, "\n"), got, want)
	}
	script := "OUTSIDE=" + h.base + "/outside; export GIT_CEILING_DIRECTORIES=" + filepath.Dir(c.Dir) + "\n"
	for range h.random.IntN(3) {
		damage := "p=" + h.randomPath() + "; " + pick(h, damages...)
		h.log = append(h.log, damage)
		// The test's own damage must stay clear of the links that it made, and of pipes.
		script += "(" + strings.Replace(damage, "; ", `; test ! -p $p -a ! -L ${p%%/*} -a ! -L ${p%/*} -a ! -L $p || exit 0; `, 1) + ") || true\n"
	}
	sh(c.Dir, script)
	c.Settle()
	check(c.Finish(h.random.IntN(10) == 0))
}

// fresh has plain Git make the checkout in an empty folder.
func (h *history) fresh() string {
	dir := must(os.MkdirTemp(h.base, "fresh")) + "/work"
	check(os.Mkdir(dir, 0o777))
	checkOut := func(gitDir string, tree objects.ID) string {
		return fmt.Sprintf("GIT_INDEX_FILE=$PWD.index git --git-dir=%s/%s --work-tree=. read-tree --reset -u %s\n", h.top, gitDir, tree)
	}
	selected := func(paths, setupPaths []string) objects.ID {
		selection := must(fileset.Select(h.repo, h.root, paths, setupPaths))
		if len(selection.Made) > 0 {
			// They go where the checkout under test cannot borrow them.
			library := must(git.OpenAt(h.top + "/mod"))
			defer library.Close()
			check(library.NewWriter().Write(selection.Made))
		}
		return selection.Tree
	}
	script := "export GIT_ALTERNATE_OBJECT_DIRECTORIES=" + h.top + "/mod/.git/objects\n"
	if h.setup != "" {
		script += checkOut(".git", selected(h.setupPaths, nil)) + h.setup + "\n"
	}
	script += checkOut(".git", selected(h.paths, h.setupPaths))
	if link := h.files["mod"]; link.Mode == filemode.Submodule {
		script += "cd mod; " + strings.Replace(checkOut("mod/.git", link.ID), "$PWD.index", dir+".mod", 1)
	}
	sh(dir, script)
	return dir
}
