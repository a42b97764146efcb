package detect

import (
	"maps"
	"path"
	"slices"
	"strings"

	"example.com/git-pncc/internal/policy/members"
)

// turboTasks has all definitions of each task: the top's, and those for single members.
type turboTasks map[string][]turboTask

// A turboTask is what matters here of one definition.
type turboTask struct {
	DependsOn  []string `json:"dependsOn"`
	Outputs    []string `json:"outputs"`
	Persistent bool     `json:"persistent"`

	// member is the one that it is for, or allMembers.
	member int
}

const allMembers = -1

// readTurbo returns no tasks for a workspace without a turbo.json.
func readTurbo(p project, all []members.Member) (turboTasks, error) {
	tasks := turboTasks{}
	if err := tasks.read(p, ".", allMembers, all); err != nil {
		return nil, err
	}
	for i, m := range all {
		if err := tasks.read(p, m.Folder, i, all); err != nil {
			return nil, err
		}
	}
	return tasks, nil
}

func (tasks turboTasks) read(p project, folder string, member int, all []members.Member) error {
	file := p.first(path.Join(folder, "turbo.json"), path.Join(folder, "turbo.jsonc"))
	if file == "" {
		return nil
	}
	var config struct {
		Tasks map[string]turboTask `json:"tasks"`
		// Pipeline is what turbo 1 calls them.
		Pipeline map[string]turboTask `json:"pipeline"`
	}
	if err := p.readJSON(file, &config); err != nil {
		return err
	}
	defined := config.Tasks
	if defined == nil {
		defined = config.Pipeline
	}
	for _, name := range slices.Sorted(maps.Keys(defined)) {
		task := defined[name]
		task.member = member
		if owner, script, hasOwner := strings.Cut(name, "#"); hasOwner {
			if task.member = indexOfName(all, owner); task.member < 0 {
				continue // It is the top's own, "//#NAME".
			}
			name = script
		}
		tasks[name] = append(tasks[name], task)
	}
	return nil
}

func indexOfName(all []members.Member, name string) int {
	return slices.IndexFunc(all, func(m members.Member) bool { return m.Name == name })
}
