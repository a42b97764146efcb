package workspace

import (
	"maps"
	"slices"
	"strings"
	"time"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
)

// A file that is there and ignored when the command starts, such as .env, is no part
// of its work, whatever the command does to the ignore rules and wherever it moves or copies the file.

// noteIgnored notes the files that are ignored as the command starts.
func (w *Workspace) noteIgnored(tree *git.Repo, status git.Status) {
	paths := slices.Sorted(maps.Keys(tree.Itemize(status.Ignored)))
	w.site.Ignored = lists.Map(paths, text.Name)
	w.site.Identities = lists.Map(paths, tree.IdentityOf)
	w.site.Contents, w.readAhead = tree.ReadAhead(paths)
	w.site.Started = time.Now()
}

// followIgnored notes where the command has moved or copied such files. It returns the tree's new state.
func (w *Workspace) followIgnored(status git.Status) (git.Status, error) {
	trail := git.Trail{Missing: map[git.FileIdentity]bool{}, Before: w.readAhead, Started: w.site.Started}
	if !w.site.Isolated {
		trail.Started = trail.Started.Add(-clockTick) // Only a temporary tree waits for the files' clock.
	}
	for i, identity := range w.site.Identities {
		if path := text.Unname(w.site.Ignored[i]); w.Tree.IdentityOf(path) == identity {
			trail.Intact = append(trail.Intact, path)
		} else if identity != "" {
			trail.Missing[identity] = true
		}
	}
	if len(w.site.Identities) == 0 || len(trail.Missing) == 0 && status.IsAt(w.start) {
		return status, nil
	}
	withheld := w.withheld()
	suffix := ".ignored-" + string(w.id)
	found, err := w.Tree.Trace(withheld, trail, status, w.start, suffix)
	w.site.Contents = slices.Sorted(maps.Keys(withheld.Blobs))
	var aside []string
	for _, path := range slices.DeleteFunc(found, func(path string) bool { return withheld.Paths[path] }) {
		w.site.Ignored = append(w.site.Ignored, text.Name(path))
		if strings.Contains(path, suffix) {
			aside = append(aside, path)
		}
	}
	if err != nil || len(aside) == 0 {
		return status, err
	}
	w.warnOf(aside, "the command put ignored files in the place of tracked ones, which are back; its files are now")
	if err := w.hold.Write(w.site); err != nil {
		return status, err
	}
	return w.Tree.Status()
}

// withheld returns all that is known of those files.
func (w *Workspace) withheld() git.Withheld {
	blobs := map[objects.ID]bool{}
	for _, id := range w.site.Contents {
		blobs[id] = true
	}
	return git.Withheld{Paths: w.ignored(), Blobs: blobs, Known: w.known()}
}

// ignored returns what noteIgnored has noted.
func (w *Workspace) ignored() git.Ignored {
	ignored := git.Ignored{}
	for _, name := range w.site.Ignored {
		ignored[text.Unname(name)] = true
	}
	return ignored
}

// KeepIgnored makes Git ignore again what it did at the start, so that neither we
// nor a hook nor the user's next commit adds it. It returns the tree's new state.
func (w *Workspace) KeepIgnored(status git.Status) (git.Status, error) {
	status, err := w.followIgnored(status)
	if err != nil || status.Operation != "" || status.Ignored.CoversAll(w.ignored()) {
		return status, err
	}
	unstaged, exposed, err := w.Tree.Unignored(w.withheld(), status.Head)
	if err != nil || len(unstaged)+len(exposed) == 0 {
		return status, err
	}
	const stayOut = "these files, or their originals, were ignored when the command started, so they stay out of Git"
	if len(exposed) == 0 || w.site.Isolated {
		w.warnOf(lists.Set(append(unstaged, exposed...)), stayOut)
	} else {
		w.warnOf(exposed, stayOut+"; .git/info/exclude ignores them now, and git add --force adds one")
	}
	if len(exposed) > 0 {
		if err := w.Tree.Exclude(exposed, "These were ignored before git pncc session "+string(w.id)); err != nil {
			return status, err
		}
	}
	return w.Tree.Status()
}

// checkIgnored refuses a checkpoint that would take in a file that was ignored.
func (w *Workspace) checkIgnored(status git.Status) error {
	if err := w.checkCommitsLackIgnored(status.Head); err != nil {
		return err
	}
	if status.Ignored.CoversAll(w.ignored()) {
		return nil
	}
	// A line such as "!.env" outranks info/exclude.
	_, exposed, err := w.Tree.Unignored(w.withheld(), status.Head)
	if err != nil || len(exposed) == 0 {
		return err
	}
	return w.refuseIgnored("a .gitignore now asks for", exposed).
		Then("ignore them again in %s, or move them away; then git pncc checkpoint %s", text.Shell(w.site.Top), w.id)
}

func (w *Workspace) checkCommitsLackIgnored(head objects.ID) error {
	held, err := w.Tree.WithheldIn(head, w.withheld())
	if err != nil || len(held) == 0 {
		return err
	}
	return w.refuseIgnored("its commits hold", held).
		Then("to commit the rest of its work: git -C %s reset --soft %s && git pncc checkpoint %s",
			text.Shell(w.site.Top), w.start.Short(), w.id)
}

func (w *Workspace) refuseIgnored(how string, paths []string) *objects.Refusal {
	return objects.Refuse(objects.CheckpointFailed,
		"the command of session %s succeeded, but %s files that were ignored when it started", w.id, how).
		With(text.List(paths)).About(paths...)
}
