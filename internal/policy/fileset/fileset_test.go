package fileset

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"pgregory.net/rapid"

	"example.com/git-pncc/objects"
)

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t rapid.TB, want, got T, about ...string) {
	t.Helper()
	if !reflect.DeepEqual(want, got) {
		t.Fatalf("%q: got %v, want %v", about, got, want)
	}
}

// A store is a Reader of trees in memory.
type store struct {
	format objects.Format
	trees  map[objects.ID]objects.Object
	reads  int
}

func newStore(format objects.Format) *store {
	return &store{format: format, trees: map[objects.ID]objects.Object{}}
}

func (s *store) Trees(ids []objects.ID) ([]objects.Tree, error) {
	var trees []objects.Tree
	for _, id := range ids {
		s.reads++
		tree, err := s.trees[id].Tree()
		if err != nil {
			return nil, err
		}
		trees = append(trees, tree)
	}
	return trees, nil
}

func (s *store) put(entries objects.Tree) objects.ID {
	tree := s.format.Tree(entries)
	s.trees[tree.ID] = tree
	return tree.ID
}

// tree stores the tree of these files. A name that ends in @ is a submodule.
func (s *store) tree(files []string) objects.ID {
	var entries objects.Tree
	folders := map[string][]string{}
	for _, file := range files {
		if folder, rest, nested := strings.Cut(file, "/"); nested {
			folders[folder] = append(folders[folder], rest)
			continue
		}
		entry := s.format.Blob([]byte(file)).Entry(file)
		if name, isSubmodule := strings.CutSuffix(file, "@"); isSubmodule {
			entry = objects.Entry{Mode: filemode.Submodule, Name: name, ID: entry.ID}
		}
		entries = append(entries, entry)
	}
	for name, inner := range folders {
		entries = append(entries, objects.Entry{Mode: filemode.Dir, Name: name, ID: s.tree(inner)})
	}
	return s.put(entries)
}

func TestSelect(t *testing.T) {
	const project = ".gitattributes .gitmodules README.md go.mod main.go docs/.gitignore docs/a.md docs/gen.go " +
		"src/.gitignore src/a.go src/a.md src/deep/b.go vendor/v.go vendor/lib@"
	for _, c := range []struct {
		paths, setup, want string
		empty              bool
	}{
		{paths: "*", want: project},
		{paths: "/src/ !*.md", want: ".gitattributes src/.gitignore src/a.go src/deep/b.go"},
		{paths: "*.go !/vendor/ !/docs", want: ".gitattributes main.go src/.gitignore src/a.go src/deep/b.go"},
		{paths: "!/docs/ !src !vendor", want: ".gitattributes .gitmodules README.md go.mod main.go"},
		{paths: "!/docs/ /docs/gen.go", want: ".gitattributes docs/.gitignore docs/gen.go"},
		{paths: "src/**/b.go !.git*", want: ".gitattributes src/.gitignore src/deep/b.go"},
		{paths: "/vendor/", want: ".gitattributes .gitmodules vendor/v.go vendor/lib@"},
		{paths: "lib/", want: ".gitattributes .gitmodules vendor/lib@"},
		{paths: "main.go !go.mod", setup: "go.mod", want: ".gitattributes go.mod main.go"},
		{paths: "gone", setup: "go.mod", want: ".gitattributes go.mod", empty: true},
		{paths: "MAIN.GO main.go/ /a.go", empty: true},
	} {
		for _, format := range []objects.Format{objects.SHA1, objects.SHA256} {
			s := newStore(format)
			got, err := Select(s, s.tree(strings.Fields(project)), strings.Fields(c.paths), strings.Fields(c.setup))
			must(t, err)
			want := newStore(format)
			equal(t, want.tree(strings.Fields(c.want)), got.Tree, c.paths)
			equal(t, c.empty, got.Empty, c.paths)
			for _, made := range got.Made {
				s.trees[made.ID] = made
			}
			for id := range want.trees {
				equal(t, id, s.trees[id].ID, c.paths)
			}
		}
	}
}

func TestSelectReadsOnlyUndecidedFolders(t *testing.T) {
	for paths, reads := range map[string]int{"": 0, "/a/": 1, "!/a/": 1, "/a/b/": 2, "*.go !/a": 3, "!*.md": 5} {
		s := newStore(objects.SHA1)
		_, err := Select(s, s.tree([]string{"a/b/1.go", "c/d/2.go"}), strings.Fields(paths), nil)
		must(t, err)
		equal(t, reads, s.reads, paths)
	}
}

func TestUnmatched(t *testing.T) {
	s := newStore(objects.SHA1)
	root := s.tree([]string{"docs/a.md", "lib@"})
	got, err := Unmatched(s, root, []string{"*.md", "!*.txt", "!/docs/", "./docs", "lib/src", "lib"})
	must(t, err)
	equal(t, []int{1, 3, 4}, got)
}

func TestValidate(t *testing.T) {
	for _, text := range []string{"", " ", "!", "/", "#a", "a\nb", `a\`, "[a", "[]", "[[:word:]]"} {
		if Validate(text) == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}

func TestHostileTrees(t *testing.T) {
	s := newStore(objects.SHA1)
	nest := func(id objects.ID, depth int) objects.ID {
		for range depth {
			id = s.put(objects.Tree{{Mode: filemode.Dir, Name: "a", ID: id}, {Mode: filemode.Dir, Name: "b", ID: id}})
		}
		return id
	}
	bomb := nest(s.tree([]string{"x.go", "y.md"}), 60)
	got, err := Select(s, bomb, []string{"!*.md", "!*a*a*a*a*a*a*a*a*b"}, []string{"none"})
	must(t, err)
	equal(t, nest(s.tree([]string{"x.go"}), 60), got.Tree)

	_, err = Select(s, nest(bomb, maxDepth), []string{"!*.md"}, nil)
	equal(t, objects.LimitExceeded, objects.AsRefusal(err).Code)
}

// TestPatternsMatchAsGitDoes asks git check-ignore about one pattern at a time,
// where its rule and ours agree, and applies "the last match wins" to the answers.
func TestPatternsMatchAsGitDoes(t *testing.T) {
	dir := t.TempDir()
	git := func(stdin string, args ...string) []string {
		cmd := exec.Command("git", args...)
		cmd.Dir = dir
		cmd.Env = []string{"GIT_CONFIG_NOSYSTEM=1"}
		cmd.Stdin = strings.NewReader(stdin)
		out, _ := cmd.Output() // check-ignore fails when nothing matches
		return strings.Split(string(out), "\x00")
	}
	git("", "init", "--template=")
	patterns := []string{
		"a", "/a", "a/", "a/b", "a/*", "a/**", "a/**/", "**/b", "**/a/b/", "a/**/x.go", "**/**/b", "*", "**", "/*", "*/", "/*/*/",
		"*.go", "*.*o", "?", "??", "[a-b]", "[!a]", "[]x]*", "[[:upper:]]", "[a/]", "[b-]", `\*`, `x\ `, "a  ", "***/b", "a**", `\!`, "é",
	}
	var files []string
	for _, folder := range []string{"", "a", "a/b", "a/a/b", "b/a", "b/a/b"} {
		for _, name := range []string{"x.go", "A", "é", "*", "x ", "]", "-", "!", "\xff"} {
			files = append(files, path.Join(folder, name))
		}
	}
	files = append(files, "b/b", "a/b/a")
	matched := map[string][]string{}
	for _, p := range patterns {
		must(t, os.WriteFile(dir+"/.gitignore", []byte(p+"\n"), 0o600))
		matched[p] = git(strings.Join(files, "\x00"), "-c", "core.ignoreCase=false", "check-ignore", "-z", "--stdin")
	}
	s := newStore(objects.SHA1)
	root := s.tree(files)
	must(t, flag.Set("rapid.seed", "1"))
	must(t, flag.Set("rapid.checks", "2000"))
	must(t, flag.Set("rapid.nofailfile", "true"))
	rapid.Check(t, func(t *rapid.T) {
		list := rapid.SliceOfN(rapid.SampledFrom(patterns), 1, 4).Draw(t, "patterns")
		for i := range list {
			list[i] = rapid.SampledFrom([]string{"", "!"}).Draw(t, fmt.Sprint("sign", i)) + list[i]
		}
		want := slices.DeleteFunc(slices.Clone(files), func(file string) bool {
			selected := !slices.ContainsFunc(list, func(p string) bool { return p[0] != '!' })
			for _, p := range list {
				if slices.Contains(matched[strings.TrimPrefix(p, "!")], file) {
					selected = p[0] != '!'
				}
			}
			return !selected
		})
		got, err := Select(s, root, list, nil)
		must(t, err)
		equal(t, s.tree(want), got.Tree)
	})
}

func TestIgnored(t *testing.T) {
	for _, c := range []struct {
		root, inner string
		want        bool
	}{
		{"", "", false}, {"cache", "", true}, {"\ufeff/web/cache/\r\n", "", true}, {"/cache", "", false},
		{"", "# c\n\n/cache", true}, {"cache", "!cache", false}, {"web", "!cache", true}, {"", "cache/*", true},
		{"cache/*.o", "", false}, {"*\n!*/\n!*.go", "", true}, {"*\n!web\n!cache\n!**/cache/*", "", false},
	} {
		equal(t, c.want, Ignored("web/cache", []string{c.root, c.inner}), c.root, c.inner)
	}
}
