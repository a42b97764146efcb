package doctor

import (
	"fmt"
	"strings"

	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/policy/members"
	"example.com/git-pncc/internal/policy/plan"
	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/internal/sys/text"
)

// members says what makes the checks of a workspace run more often than an edit
// needs, or in another order than their author may think.
func (e *examination) members() error {
	if !e.hasPolicy() {
		return nil
	}
	checks := e.policy.Plan(e.repo, e.head)
	var found []string
	seen := map[policy.Each]bool{}
	for _, check := range e.policy.Rules.Checks {
		if check.Each == "" {
			continue
		}
		workspace, invalid := checks.Workspace(check.Each)
		if invalid != nil {
			continue // The policy's own finding has that.
		}
		if plan.SeesAllMembers(check) && len(workspace.Members) > 1 {
			const cost = "check %q has a setup and no setup_paths, so any edit runs that and all %d members again"
			e.say(Note, cost, check.Name, len(workspace.Members)).then("list in setup_paths the files that setup reads")
		}
		if !seen[check.Each] {
			seen[check.Each] = true
			e.dependencies(workspace)
			count := text.Count(len(workspace.Members), "member")
			found = append(found, fmt.Sprintf("each = %q finds %s", check.Each, count))
		}
	}
	if len(found) == 0 {
		return nil
	}
	return e.otherwise("%s", strings.Join(found, ", and "))
}

func (e *examination) dependencies(w *members.Workspace) {
	folderOf := func(i int) string { return w.Members[i].Folder }
	var cycles []string
	for _, group := range w.Groups {
		if len(group) > 1 {
			cycles = append(cycles, text.Some(lists.Map(group, folderOf)))
		}
	}
	if len(cycles) > 0 {
		const cost = `these members depend on each other in a cycle, so an edit of one runs all, and "^" orders none`
		e.say(Note, cost).with(text.List(cycles))
	}
	if len(w.TopDeps) > 0 {
		e.say(Note, "the top's package.json depends on these members, so an edit of one runs every member").
			with(text.List(lists.Map(w.TopDeps, folderOf)))
	}
}
