package hooks

import (
	"bufio"
	"io"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// An update is what a push does to one ref of the receiving repository. Old is
// empty for a new ref, and New for a deletion.
type update git.Update

// readUpdates reads the lines that Git gives a hook on stdin.
func (h Hook) readUpdates(stdin io.Reader) ([]update, error) {
	var updates []update
	lines := bufio.NewScanner(stdin)
	for lines.Scan() {
		// Only ASCII spaces separate the fields: a ref's name may hold any other.
		fields := strings.FieldsFunc(lines.Text(), func(r rune) bool { return r == ' ' })
		var u update
		switch n := len(fields); {
		case n == 0:
			continue
		case h == PreReceive && n == 3:
			u = update{Old: objects.ID(fields[0]), New: objects.ID(fields[1]), Name: fields[2]}
		case h == PrePush && n >= 4: // The source comes first as it was typed, and may hold spaces.
			u = update{New: objects.ID(fields[n-3]), Name: fields[n-2], Old: objects.ID(fields[n-1])}
		}
		if !u.Old.Valid() || !u.New.Valid() {
			return nil, objects.Refuse(objects.BadUsage, "%q is not a line that Git gives a %s hook", lines.Text(), h).
				Then("pass the hook's stdin on unchanged")
		}
		u.Old = unlessZero(u.Old)
		u.New = unlessZero(u.New)
		updates = append(updates, u)
	}
	return updates, lines.Err()
}

func unlessZero(id objects.ID) objects.ID {
	if strings.Trim(string(id), "0") == "" {
		return ""
	}
	return id
}

func (u update) movesBranch() bool { return u.New != "" && strings.HasPrefix(u.Name, git.BranchPrefix) }

// arrivingBranches returns the branches that a push moves, with their new tips.
func arrivingBranches(updates []update) git.Refs {
	arriving := git.Refs{}
	for _, u := range updates {
		if u.movesBranch() {
			arriving[u.Name] = u.New
		}
	}
	return arriving
}

// note adds to a report what was found about one ref, or what stopped the search.
func (u update) note(report *verify.Report, found verify.Report, err error) {
	if err != nil {
		found.Problems = append(found.Problems, verify.Finding{Refusal: objects.AsRefusal(err)})
	}
	for i, problem := range found.Problems {
		named := *problem.Refusal
		named.Cause = u.Name + ": " + named.Cause
		found.Problems[i].Refusal = &named
	}
	report.Add(found)
}
