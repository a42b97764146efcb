package plan_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"

	"example.com/git-pncc/internal/e2e/gittest"
	"example.com/git-pncc/objects"
)

// A model is a random workspace, and the manual's rule for what a member sees.
type model struct {
	files files
	// deps has the members, and under "." what the top depends on.
	deps             map[string][]string
	narrowed, setsUp bool
}

func newModel(random *rand.Rand) model {
	m := model{files: files{}, deps: map[string][]string{"a": nil}, narrowed: random.IntN(2) == 0, setsUp: random.IntN(2) == 0}
	for folder := range strings.FieldsSeq("a/in a/mid/deep b c/d c/e") {
		if random.IntN(4) > 0 {
			m.deps[folder] = nil
		}
	}
	members := slices.Sorted(maps.Keys(m.deps))
	for _, folder := range append(members, ".") {
		var versions []string
		for _, other := range members {
			if random.IntN(7) == 0 {
				m.deps[folder] = append(m.deps[folder], other)
				versions = append(versions, fmt.Sprintf(`%q: "*"`, other))
			}
		}
		m.files[path.Join(folder, "package.json")] = fmt.Sprintf(`{"name": %q, "workspaces": ["**"], "dependencies": {%s}}`,
			folder, strings.Join(versions, ","))
	}
	for range 30 {
		m.files[randomPath(random)] = "first"
	}
	return m
}

func randomPath(random *rand.Rand) string {
	folders := strings.Fields(". docs a a/src a/in a/in/src a/mid a/mid/src a/mid/deep b b/src c c/d c/e c/e/src")
	names := strings.Fields("x.js y.js notes.md install.lock .gitignore .gitattributes")
	return path.Join(folders[random.IntN(len(folders))], names[random.IntN(len(names))])
}

func (m model) policy() string {
	rules := "[check.t]\neach = 'node'\nrun = 'x'\n"
	if m.narrowed {
		rules += "paths = ['!*.md', '!/b/src/', '!/a/package.json']\n"
	}
	if m.setsUp {
		rules += "setup = 'x'\nsetup_paths = ['*.lock']\n"
	}
	return rules
}

func (m model) sees(member string) files {
	reached := map[string]bool{".": true}
	for queue := append([]string{member}, m.deps["."]...); len(queue) > 0; queue = queue[1:] {
		if !reached[queue[0]] {
			reached[queue[0]] = true
			queue = append(queue, m.deps[queue[0]]...)
		}
	}
	seen := files{}
	for file, content := range m.files {
		owner := path.Dir(file)
		for m.files[path.Join(owner, "package.json")] == "" {
			owner = path.Dir(owner)
		}
		isVisible := reached[owner] || strings.HasPrefix(member, path.Dir(file)+"/") || path.Base(file) == "package.json"
		isLeftOut := m.narrowed && (path.Ext(file) == ".md" || strings.HasPrefix(file, "b/src/") || file == "a/package.json")
		if isVisible && !isLeftOut || m.setsUp && path.Ext(file) == ".lock" {
			seen[file] = content
		}
	}
	for _, file := range slices.Collect(maps.Keys(seen)) {
		for folder := file; folder != "."; {
			folder = path.Dir(folder)
			for _, rules := range []string{path.Join(folder, ".gitignore"), path.Join(folder, ".gitattributes")} {
				if content, exists := m.files[rules]; exists {
					seen[rules] = content
				}
			}
		}
	}
	return seen
}

// The key is not made from the check's tree, so this shows that the two agree.
func TestAMemberSeesWhatTheManualSaysAndItsKeyChangesExactlyWithThat(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		m, source := newModel(random), gittest.NewMemory()
		trees, keys := map[objects.Key]objects.ID{}, map[string]objects.Key{}
		for edit := range 12 {
			for _, check := range planOf(t, source, m.policy(), m.files).All() {
				if check.Err != nil && m.narrowed && check.Folder == "a" {
					continue // It may have no file left.
				}
				gittest.Must(t, check.Err)
				selection, err := check.Files()
				gittest.Must(t, err)
				source.Add(selection.Made...)
				got, err := source.Files(selection.Tree)
				gittest.Must(t, err)
				if want := m.sees(check.Folder); !maps.Equal(got, want) {
					t.Fatalf("seed %d: %s sees\n%q, want\n%q", seed, check.Name, got, want)
				}
				if tree, isKnown := trees[check.Key()]; isKnown && tree != selection.Tree {
					t.Fatalf("seed %d, edit %d: %s has other files and the same key", seed, edit, check.Name)
				}
				content := check.Name + string(selection.Tree)
				if key, isKnown := keys[content]; isKnown && key != check.Key() {
					t.Fatalf("seed %d, edit %d: %s has the same files and another key", seed, edit, check.Name)
				}
				trees[check.Key()], keys[content] = selection.Tree, check.Key()
			}
			if file := randomPath(random); random.IntN(4) == 0 {
				delete(m.files, file)
			} else {
				m.files[file] = fmt.Sprint(edit)
			}
		}
	}
}
