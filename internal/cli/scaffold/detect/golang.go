package detect

import (
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/sys/text"
)

func goStack(p project) stack {
	if len(p.named("go.mod")) == 0 {
		return stack{}
	}
	s := stack{
		name: "go", env: map[string]string{"GOFLAGS": "-count=1"},
		envNote: "-count=1 costs a run of every package's tests, but Go's cache misses what a subprocess reads.",
	}
	var each policy.Each
	var paths []string
	program := "go"
	switch w, err := p.workspace(policy.EachGo); {
	case err != nil && !p.has("go.mod"):
		return stack{name: s.name, unread: goUnread(p, err)}
	case err != nil:
		s.unread = goUnread(p, err)
	case len(w.Members) > 1:
		each = policy.EachGo
		// The top's notes are files of the top's module, whose tests may read them.
		if !p.has("go.mod") {
			paths = withoutNotes(p)
		}
	default:
		if folder := w.Members[0].Folder; folder != "." {
			program += " -C " + text.Shell(folder)
		}
		if w.Members[0].OutsideGoWork {
			program = "GOWORK=off " + program
		}
	}
	s.checks = []check{
		{name: "vet", run: program + " vet ./...", each: each, paths: paths},
		{name: "test", run: program + " test ./...", each: each, paths: paths},
	}
	return s
}

// goUnread returns err unless the project has no Go to check yet.
func goUnread(p project, err error) error {
	if len(p.named("*.go")) == 0 {
		return nil
	}
	return err
}
