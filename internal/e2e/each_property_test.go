package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"
)

func TestRandomWorkspace(t *testing.T) {
	t.Parallel()
	editWorkspace(t, 3, 6)
}

// A member's build joins its source with the builds that it uses. Its test reads the
// sources that it uses, declared or not, and fails on a bad one or a stale build.
const workspacePolicy = `version = 2
gate.require = ["test"]

[defaults]
each = "node"
paths = ["!/notes"]

[check.build]
needs = ["^build"]
outputs = ["dist"]
run = '''
cat source $(sed "s,^,$PNCC_CHECKOUT/,; s,$,/dist," builds) >dist
if grep -q unbuildable source; then exit 1; fi
'''

[check.test]
needs = ["build"]
run = '''
all=$(cat dist "$PNCC_CHECKOUT/shared" $(sed "s,^,$PNCC_CHECKOUT/,; s,$,/source," uses))
case $all in *bad*) exit 1 ;; esac
test "$(head -1 dist)" = "$(cat source)"
'''
`

// A workspaceModel is a random workspace, with nested members and cycles.
type workspaceModel struct {
	repo     place
	random   *rand.Rand
	members  []string
	deps     map[string][]string
	edits    int
	isBroken bool
}

// editWorkspace makes random edits. After each, the verdicts must be those of running
// all from nothing, only members that it can affect may have run, and the server
// must take the commit exactly if all have passed.
func editWorkspace(t *testing.T, seed uint64, edits int) {
	m := &workspaceModel{repo: newRepo(t), random: rand.New(rand.NewPCG(seed, 0)), deps: map[string][]string{}}
	m.create()
	m.repo.sh(`git init -q --bare ../server.git && git -C ../server.git pncc hooks install --server
		git remote add origin ../server.git && git add -A && git commit -qm Workspace`)
	m.verify(m.members)
	for range edits {
		affected := m.edit()
		m.repo.sh("git add -A && git commit -qm Edit --allow-empty")
		m.verify(affected)
	}
}

func (m *workspaceModel) create() {
	m.members = []string{"p/a", "p/a/in", "p/b", "q"}
	if m.random.IntN(2) == 0 {
		m.members = append(m.members, "q/deep/er")
	}
	m.repo.write(".pncc.toml", workspacePolicy)
	m.repo.write(".gitignore", "dist\n")
	m.repo.write("package.json", `{"workspaces": ["**"]}`)
	for _, member := range m.members {
		m.deps[member] = slices.DeleteFunc(slices.Clone(m.members), func(other string) bool {
			return other == member || m.random.IntN(5) > 0
		})
	}
	m.mend()
}

// mend makes every check pass.
func (m *workspaceModel) mend() {
	m.repo.write("shared", "good\n")
	for _, member := range m.members {
		m.repo.write(member+"/source", "good\n")
	}
	m.declare()
}

// declare writes what each member depends on. It uses the builds of those outside its cycle.
func (m *workspaceModel) declare() {
	for _, member := range m.members {
		versions := map[string]string{}
		var builds string
		for _, dep := range m.deps[member] {
			versions[dep] = "*"
			if !slices.Contains(m.reach(dep), member) {
				builds += dep + "\n"
			}
		}
		manifest, _ := json.Marshal(map[string]any{"name": member, "dependencies": versions})
		m.repo.write(member+"/package.json", string(manifest))
		m.repo.write(member+"/builds", builds)
		m.repo.write(member+"/uses", strings.Join(m.reach(member), "\n")+"\n")
	}
}

// reach lists a member and all that it depends on.
func (m *workspaceModel) reach(member string) []string {
	reached := []string{member}
	for i := 0; i < len(reached); i++ {
		for _, dep := range m.deps[reached[i]] {
			if !slices.Contains(reached, dep) {
				reached = append(reached, dep)
			}
		}
	}
	return reached
}

// edit changes something, and returns the members that this can affect.
func (m *workspaceModel) edit() (affected []string) {
	m.edits++
	// Otherwise most commits would fail, and the server would seldom have to take one.
	if m.isBroken && m.random.IntN(2) == 0 {
		m.mend()
		return m.members
	}
	member, other := m.members[m.random.IntN(len(m.members))], m.members[m.random.IntN(len(m.members))]
	content := fmt.Sprintln([]string{"good", "good", "good", "good", "bad", "unbuildable"}[m.random.IntN(6)], m.edits)
	file := member + "/source"
	switch m.random.IntN(12) {
	case 0:
		m.repo.write("notes", content)
		return nil
	case 1:
		m.repo.write("shared", content)
		return m.members
	case 2:
		m.deps[member] = []string{other}
		m.declare()
		return m.members
	case 3:
		file, content = member+"/uses", other+"\n" // It may not have declared that one.
	case 4:
		m.repo.sh("rm -rf $HOME/.cache")
	case 5:
		file = member + "/src/file"
	}
	m.repo.write(file, content)
	// A member also gets the builds of those that have the file directly above them.
	touches := func(reached string) bool { return reached == member || strings.HasPrefix(reached, path.Dir(file)+"/") }
	return slices.DeleteFunc(slices.Clone(m.members), func(one string) bool { return !slices.ContainsFunc(m.reach(one), touches) })
}

func (m *workspaceModel) verify(affected []string) {
	t := m.repo.t
	got, ran, allPassed := workspaceVerdicts(m.repo)
	for _, member := range ran {
		if !slices.Contains(affected, member) {
			t.Fatalf("edit %d: %s has run, and only %q can be affected", m.edits, member, affected)
		}
	}
	fresh := m.repo.at(fmt.Sprint("fresh", m.edits))
	m.repo.git("clone", "-q", "-c", "remote.origin.pncc=false", ".", fresh.dir)
	if want, _, _ := workspaceVerdicts(fresh); !maps.Equal(got, want) {
		t.Fatalf("edit %d: the verdicts are\n%v, and from nothing\n%v", m.edits, got, want)
	}
	push := m.repo.command("git", "push", "origin", "main", "refs/pncc/ledger/*:refs/pncc/ledger/*").start().wait()
	if (push.exit == 0) != allPassed {
		t.Fatalf("edit %d: the verdicts are %v, but %v", m.edits, got, push)
	}
	m.isBroken = !allPassed
	t.Logf("edit %d: ran %q; all passed: %t", m.edits, ran, allPassed)
}

func workspaceVerdicts(repo place) (verdicts map[string]string, ran []string, allPassed bool) {
	var document struct {
		Checks []struct {
			Name, Member, Status, Code string
			Replayed                   bool
		}
	}
	end := repo.pncc("check", "--json", "--jobs", "2")
	if err := json.Unmarshal([]byte(end.stdout), &document); err != nil || len(document.Checks) == 0 {
		repo.t.Fatalf("%v: %v", err, end)
	}
	verdicts = map[string]string{}
	for _, check := range document.Checks {
		verdicts[check.Name] = check.Status + " " + check.Code
		if check.Status == "REFUSED" && check.Code != "DEPENDENCY_UNMET" {
			repo.t.Fatal(end)
		}
		if !check.Replayed && check.Status != "REFUSED" {
			ran = append(ran, check.Member)
		}
	}
	return verdicts, ran, end.exit == 0
}
