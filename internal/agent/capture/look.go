package capture

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/git-pncc/internal/agent/capture/authorship"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/session/lease"
	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// A tracker is one hook's hold on the state of a work tree.
type tracker struct {
	*state
	store *refs.Store
	repo  *git.Repo
	// head is empty on a branch without commits.
	head objects.ID
	// earlier holds the texts that this hook's look has replaced.
	earlier map[string]authorship.Text
}

// track runs work on the state of the store's work tree. Inside a run it does
// nothing, since the run itself answers for every change.
func track(store *refs.Store, work func(*tracker) error) error {
	repo := store.Repo
	if repo.Top == "" || InsideRun(repo) {
		return nil
	}
	return update(repo, dirIn(repo.GitDir), func(s *state) error {
		head, _ := repo.Head()
		return work(&tracker{s, store, repo, head.ID, map[string]authorship.Text{}})
	})
}

// afterLook is track for work that needs the state to be up to date.
func afterLook(store *refs.Store, work func(*tracker) error) error {
	return track(store, func(t *tracker) error {
		if _, err := t.look(scope{}); err != nil {
			return err
		}
		return work(t)
	})
}

// InsideRun reports whether this process is a part of a run's command.
func InsideRun(repo *git.Repo) bool { return len(lease.In(repo).Enclosing()) > 0 }

// isTracked reports whether a hook has kept any state for the work tree.
func isTracked(repo *git.Repo) bool {
	_, err := os.Stat(filepath.Join(dirIn(repo.GitDir), stateName))
	return err == nil
}

// A scope says which files a look must cover. It always covers those with agents' lines.
type scope struct {
	paths []string
	whole bool
	// ending is the call whose end is being reported, if any.
	ending *call
}

// look brings the state up to date with Git and the files. It reports false if it
// had to leave out some of the scope.
func (t *tracker) look(sc scope) (complete bool, err error) {
	// A command may write any file, and one that is gone may have another name now.
	sc.whole = sc.whole || slices.ContainsFunc(t.Calls, (*call).isCommand) || t.missesAgentFile()
	// What has finished before the files are read can write no more after that.
	finished := t.finishedCalls(t.repo.Top)
	var dirty []string
	var group errgroup.Group
	if sc.whole {
		group.Go(func() (err error) {
			dirty, err = t.repo.DirtyFiles()
			return err
		})
	}
	group.Go(t.followGit)
	if err := group.Wait(); err != nil {
		t.doubtCalls()
		t.noteBlindness()
		return false, err
	}
	paths := slices.Concat(sc.paths, t.agentPaths())
	complete = true
	if sc.whole {
		others, err := t.withCommitted(dirty)
		complete = err == nil
		if complete {
			paths = slices.Concat(paths, others, slices.Collect(maps.Keys(t.Files)))
		} else {
			t.doubtCalls()
			t.noteBlindness()
			Report(t.repo, err)
		}
	}
	t.readChanges(lists.Set(paths), sc.ending)
	isDropped := func(entry shelved) bool { return entry.Stash != "" && !slices.Contains(t.Git.Stashes, entry.Stash) }
	t.Shelf = slices.DeleteFunc(t.Shelf, isDropped)
	if sc.whole {
		t.dropClean(slices.Concat(dirty, sc.paths))
	}
	for _, c := range finished {
		c.Left = time.Time{}
	}
	t.endOverdueCalls(sc.ending)
	return complete, nil
}

func (t *tracker) missesAgentFile() bool {
	for path, f := range t.Files {
		if f.Text.AgentLines() > 0 {
			if _, err := os.Lstat(filepath.Join(t.repo.Top, path)); err != nil {
				return true
			}
		}
	}
	return false
}

// withCommitted adds to the dirty files those that a running tool may have changed
// and committed.
func (t *tracker) withCommitted(dirty []string) (paths []string, err error) {
	mayHave := func(c *call) bool { return c.isCommand() && !c.Doubtful }
	if t.head != t.Head && t.head != "" && slices.ContainsFunc(t.Calls, mayHave) {
		if paths, err = t.repo.ChangedFiles(git.Span{Base: t.Head, Tip: t.head}); err != nil {
			return nil, err
		}
	}
	paths = append(paths, dirty...)
	if len(paths) > maxFiles {
		return nil, objects.Refuse(objects.LimitExceeded,
			"what shell commands write is unclear, since %d files are changed or untracked, and the limit is %d",
			len(paths), maxFiles).
			Then("commit some of them, or list them in .gitignore")
	}
	return paths, nil
}

// dropClean ends a look at the whole tree. It forgets the files that are as in HEAD.
func (t *tracker) dropClean(kept []string) {
	t.Head = t.head
	for _, c := range t.Calls {
		kept = append(kept, c.Paths...)
	}
	slices.Sort(kept)
	maps.DeleteFunc(t.Files, func(path string, f *file) bool {
		_, isKept := slices.BinarySearch(kept, path)
		return !isKept && (!f.hasAgentWork() || time.Since(f.Changed) > maxCommittedAge)
	})
}

// A step is the change of one file since the last look.
type step struct {
	path     string
	old, new *file
	// committed is the file in Head. It is read only if a call may have changed it.
	committed blob
	// suspects are the calls that may have made the change.
	suspects []*call
	change   authorship.Change
}

// readChanges gives the changes of these files to whoever made them.
func (t *tracker) readChanges(paths []string, ending *call) {
	steps := t.readSteps(paths)
	t.findSuspects(steps, ending)
	var vanished authorship.Vanished
	for _, s := range steps {
		if s.new.Stamp == (stamp{}) {
			vanished.Add(s.old.Text)
		}
	}
	removed := authorship.Removed{}
	for _, s := range steps {
		old := s.old.Text
		if len(old.Lines) == 0 {
			old = vanished.Origin(s.new.Text.Lines)
		}
		if old.AgentLines() > 0 || len(t.callsAt(s.path)) > 0 {
			s.change = authorship.Compare(old, s.new.Text.Lines)
			removed.Add(s.change)
		} else {
			s.change = authorship.Compare(authorship.Text{}, s.new.Text.Lines)
		}
	}
	var lost []string
	for _, s := range steps {
		s.new.Text = s.ownedText(removed, ending)
		t.recall(s.path, s.new.Text, s.old.Text.Lines)
		if s.new.tooLarge {
			s.new.Skipped = cmp.Or(inQuestion(s.suspects), s.old.Skipped)
		}
		t.Files[s.path] = s.new
		t.noteWriting(s)
		if !s.new.Text.Keeps(s.old.Text) {
			t.earlier[s.path] = s.old.Text
			lost = append(lost, s.path)
		}
	}
	t.shelveStaged(lost)
	t.followTaken(steps)
}

// ownedText gives each line of the new content its owner.
func (s *step) ownedText(removed authorship.Removed, ending *call) authorship.Text {
	first := firstClaim(s.suspects, ending)
	switch {
	case s.old.Opaque:
		text := authorship.Plain(s.new.Text.Lines)
		text.Reassign(authorship.Person, cmp.Or(inQuestion(s.suspects), s.old.Skipped))
		return text
	case first == nil:
		return s.change.By(authorship.Author{}, removed, nil)
	}
	text := s.change.By(authorship.Author{Owner: first.Owner, Earlier: first.Conversation}, removed, s.committed.lines)
	if first.isCommand() {
		settle(text, first.Owner, s.suspects)
	}
	return text
}

// followTaken leaves the person the lines that one call removes and another writes.
func (t *tracker) followTaken(steps []*step) {
	byTools := lists.Filter(steps, func(s *step) bool { return len(t.callsAt(s.path)) > 0 })
	if len(byTools) == 0 {
		return
	}
	for _, s := range byTools {
		t.Taken.Add(s.change)
	}
	var texts []authorship.Text
	for _, f := range t.Files {
		texts = append(texts, f.Text)
	}
	t.Taken.GiveBack(texts)
}

// readSteps reads the files, and returns a step for each that has changed.
func (t *tracker) readSteps(paths []string) []*step {
	disk := diskReader{budget: maxRead}
	var steps []*step
	var contested []string
	for _, path := range paths {
		old := t.Files[path]
		now := disk.read(filepath.Join(t.repo.Top, path), old)
		switch {
		case now == nil:
		case old != nil && !old.Opaque && !now.Opaque && slices.Equal(old.Text.Lines, now.Text.Lines),
			old != nil && old.Opaque && old.Stamp == now.Stamp:
			old.Stamp = now.Stamp
			old.Read = now.Read
		default:
			steps = append(steps, &step{path: path, old: old, new: now})
			if len(t.callsAt(path)) > 0 {
				contested = append(contested, path)
			}
		}
	}
	committed := readBlobs(t.repo, string(t.Head), contested)
	for _, s := range steps {
		s.committed = committed[s.path]
		if s.old == nil {
			s.old = &file{Text: authorship.Plain(s.committed.lines), Opaque: s.committed.opaque}
		}
	}
	return steps
}

// findSuspects finds the calls that may have made each step.
func (t *tracker) findSuspects(steps []*step, ending *call) {
	var written []string
	for _, s := range steps {
		if s.suspects = t.suspects(s.path, time.Unix(0, s.new.Stamp.Modified), ending); len(s.suspects) > 0 {
			written = append(written, s.path)
		}
	}
	// A script can restore a file or apply a stash, and leave no other trace.
	stashed := readBlobs(t.repo, string(t.Git.lastStash()), written)
	for _, s := range steps {
		lines := s.new.Text.Lines
		isRestored := t.Head == t.head && slices.Equal(lines, s.committed.lines)
		if !s.new.Opaque && (isRestored || slices.Equal(lines, stashed[s.path].lines)) {
			s.suspects = nil
		}
	}
}
