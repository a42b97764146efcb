package lease

import (
	"os"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
)

// These variables name the session whose command we run inside, and all the
// sessions around that one.
const (
	sessionVariable   = "PNCC_SESSION"
	enclosingVariable = "PNCC_ENCLOSING"
)

// Variables tell a session's command, and any git pncc that it starts, which
// sessions they run inside.
func Variables(id objects.SessionID) []string {
	return []string{
		sessionVariable + "=" + string(id),
		enclosingVariable + "=" + strings.TrimSpace(os.Getenv(enclosingVariable)+" "+string(id)),
	}
}

// Enclosing lists the live sessions of this repository that started us, the
// innermost last. They wait for us, so we must never wait for them.
func (r Registry) Enclosing() []objects.SessionID {
	var sessions []objects.SessionID
	for word := range strings.FieldsSeq(os.Getenv(enclosingVariable) + " " + os.Getenv(sessionVariable)) {
		if id := objects.SessionID(word); id.Valid() && r.Live(id) {
			sessions = append(sessions, id)
		}
	}
	return sessions
}

// RefuseNested refuses work in a tree that an enclosing session holds.
func (r Registry) RefuseNested(tree *git.Repo) error {
	for _, id := range r.Enclosing() {
		if r.Site(id).GitDir == tree.GitDir {
			return nested(id, "this work tree")
		}
	}
	if tree.StandsIn() {
		return objects.Refuse(objects.NestedRun, "this is the temporary tree of an isolated run").
			Then("run the command without git pncc here, or with --branch NAME")
	}
	return nil
}

func nested(holder objects.SessionID, what string) error {
	return objects.Refuse(objects.NestedRun, "this was started by session %s, which holds %s", holder, what).
		Then("run the command without git pncc here, or with --isolate --branch NAME")
}
