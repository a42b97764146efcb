package workspace

import (
	"maps"
	"slices"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
)

// A file that is there and ignored when the command starts, such as .env, is no part
// of its work, whatever the command does to the ignore rules and wherever it moves the file.

// noteIgnored notes the files that are ignored before the command starts.
func (w *Workspace) noteIgnored(tree *git.Repo, status git.Status) {
	w.site.Ignored, w.site.Identities = nil, nil
	for _, path := range slices.Sorted(maps.Keys(tree.Itemize(status.Ignored))) {
		w.site.Ignored = append(w.site.Ignored, text.Name(path))
		w.site.Identities = append(w.site.Identities, tree.IdentityOf(path))
	}
}

// followIgnored notes where the command has moved such files, as it does along with their folder.
func (w *Workspace) followIgnored(status git.Status) error {
	missing := map[git.FileIdentity]bool{}
	for i, identity := range w.site.Identities {
		if identity != "" && w.Tree.IdentityOf(text.Unname(w.site.Ignored[i])) != identity {
			missing[identity] = true
		}
	}
	if len(missing) == 0 {
		return nil
	}
	moved, err := w.Tree.FindMoved(missing, w.start, status.Ignored)
	noted := w.ignored()
	for _, path := range moved {
		if !noted[path] {
			w.site.Ignored = append(w.site.Ignored, text.Name(path))
		}
	}
	return err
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
	if err := w.followIgnored(status); err != nil {
		return status, err
	}
	ignored := w.ignored()
	if status.Operation != "" || status.Ignored.CoversAll(ignored) {
		return status, nil
	}
	unstaged, exposed, err := w.Tree.Unignored(ignored, status.Head)
	if err != nil || len(unstaged)+len(exposed) == 0 {
		return status, err
	}
	const stayOut = "these files were ignored when the command started, so they stay out of Git"
	switch {
	case len(exposed) == 0:
		w.warnOf(unstaged, stayOut)
	case w.site.Isolated:
		w.warnOf(exposed, stayOut+"; the command has moved them, or changed the rules that ignored them")
	default:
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
	ignored := w.ignored()
	if status.Ignored.CoversAll(ignored) {
		return nil
	}
	// A line such as "!.env" outranks info/exclude.
	_, exposed, err := w.Tree.Unignored(ignored, status.Head)
	if err != nil || len(exposed) == 0 {
		return err
	}
	return w.refuseIgnored("a .gitignore now asks for", exposed).
		Then("ignore them again in %s, or move them away; then git pncc checkpoint %s", text.Shell(w.site.Top), w.id)
}

func (w *Workspace) checkCommitsLackIgnored(head objects.ID) error {
	held, err := w.Tree.IgnoredIn(head, w.ignored(), w.known()...)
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

// withoutIgnored returns a commit of the tree's, or a copy whose history lacks the ignored files.
func (w *Workspace) withoutIgnored(commit objects.ID) (objects.ID, error) {
	return w.Tree.WithoutIgnored(commit, w.ignored(), w.known()...)
}
