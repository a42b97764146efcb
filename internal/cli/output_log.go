package cli

import (
	"bytes"
	"io"
	"os"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy/settings"
	"example.com/git-pncc/internal/session/history"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// hasLog reports whether this machine has what a session's command printed.
func hasLog(repo *git.Repo, id objects.SessionID) bool {
	_, _, err := history.OutputEnd(repo, id)
	return err == nil
}

// printLogEnd prints the end of a session's log, if there is one.
func printLogEnd(out *output, repo *git.Repo, label string, id objects.SessionID) {
	end, more, err := history.OutputEnd(repo, id)
	if err != nil {
		return
	}
	title := label + "when it ran, it printed:"
	if more {
		title = label + "the end of what it printed; git pncc inspect --output " + string(id) + " has all:"
	}
	printOutput(out, title, bytes.NewReader(end))
}

// laterRun returns the session that the user may have meant by a check's name: the
// name stands for HEAD's content, but they have checked other files since. It is
// "" for any other ref.
func laterRun(out *output, store *refs.Store, ref string) objects.SessionID {
	reader := openViewer(out, store).Reader
	target, err := reader.Resolve(ref)
	if err != nil || !target.Named.IsCheck(ref) {
		return ""
	}
	if later := reader.LaterDraft(target.Named); later != nil {
		return later.ID
	}
	return ""
}

// mentionLaterRun says how to repeat a command for what laterRun found.
func mentionLaterRun(out *output, later objects.SessionID, command string) {
	if later != "" {
		out.say("a check's name stands for HEAD's content; for its later run on other files: git pncc %s %s",
			command, later)
	}
}

// printLog prints the whole log of the session that ref names.
func printLog(out *output, store *refs.Store, ref string) error {
	target, _, err := history.Find(openViewer(out, store).Reader, ref)
	if err != nil {
		return err
	}
	if later := laterRun(out, store, ref); later != target.Named.ID {
		defer mentionLaterRun(out, later, "inspect --output")
	}
	dir, err := settings.Cache(store.Repo)
	if err != nil {
		return err
	}
	log, err := dir.OpenLog(target.Named.ID)
	if err != nil {
		return err
	}
	defer log.Close()
	if !out.json {
		_, err = io.Copy(os.Stdout, log)
		return err
	}
	output, err := io.ReadAll(log)
	if err != nil {
		return err
	}
	return emit(out, struct {
		Session objects.SessionID `json:"session"`
		Output  string            `json:"output"`
	}{target.Named.ID, string(output)}, "")
}
