package capture

import (
	"cmp"
	"maps"
	"slices"

	"example.com/git-pncc/internal/agent/capture/authorship"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
)

// An account is what a capture says of a commit.
type account struct {
	// Work has the lines that are beyond doubt first, and of those the most. It has no usage.
	Work []objects.AgentWork
	// Partial is set if the other lines may not all be a person's.
	Partial bool
}

// sources holds, by the stored form of a path, earlier contents with their owners.
type sources map[string][]authorship.Text

type filesByOwner map[authorship.Owner][]objects.FileLines

// credit finds the agents' lines among those that a commit adds.
func (t *tracker) credit(commit objects.Commit, carried legacy, missed gaps) (account, error) {
	return t.creditBy(commit, lists.Set(slices.AppendSeq(t.agentPaths(), maps.Keys(t.earlier))), carried, missed)
}

// creditBy is credit that looks at the work tree's account of the waiting paths alone.
func (t *tracker) creditBy(commit objects.Commit, waiting []string, carried legacy, missed gaps) (account, error) {
	if len(waiting)+len(carried.sources) == 0 && missed.Blind == authorship.Person {
		return account{}, nil
	}
	changes, err := changesOf(t.repo, commit)
	if err != nil {
		return account{}, err
	}
	waits := func(path string) bool {
		_, found := slices.BinarySearch(waiting, path)
		return found
	}
	mayHaveWork := func(path string) bool {
		return waits(path) || carried.sources[text.Name(path)] != nil || missed.Blind != authorship.Person
	}
	files := changes.read(t.repo, mayHaveWork)
	for _, f := range files {
		owned := authorship.Plain(f.lines)
		if waits(f.path) {
			owned = t.ownedNow(f.path, f.lines)
		}
		for _, source := range carried.sources[text.Name(f.path)] {
			owned.Recall(source, nil)
		}
		owned.Reassign(authorship.Person, missed.Blind)
		f.owners = owned.Owners
	}
	listed := filesByOwner{}
	skipped := lists.Filter(waiting, func(path string) bool {
		_, isRead := changes.files[path]
		return !isRead && t.Files[path].skippedBy() != authorship.Person
	})
	if err := t.addSkipped(listed, commit, skipped); err != nil {
		return account{}, err
	}
	// blame looks behind moved text only in a commit that is not wholly captured.
	partial := changes.movesText || carried.partial || missed.Partial
	if !carried.partial && (len(listed) > 0 || slices.ContainsFunc(files, (*ownedFile).hasAgentWork)) {
		files = append(files, changes.read(t.repo, func(path string) bool { return !mayHaveWork(path) })...)
		if err := t.doubtFreeLines(commit, files, changes.diff); err != nil {
			Report(t.repo, err)
			partial = true
		}
	}
	for _, f := range files {
		listed.add(f)
	}
	return account{t.workOf(listed), partial}, nil
}

func (listed filesByOwner) add(f *ownedFile) {
	for owner, ranges := range f.rangesByOwner() {
		listed[owner] = append(listed[owner], objects.FileLines{Path: text.Name(f.path), Blob: f.id, Lines: ranges})
	}
	if f.opaque {
		listed[authorship.Unclear] = append(listed[authorship.Unclear], wholeFile(f.path, f.blobID))
	}
}

// ownedNow works out the owners of a file's lines in a commit.
func (t *tracker) ownedNow(path string, lines []authorship.Line) authorship.Text {
	owned := t.owned(path, lines)
	owned.Recall(t.earlier[path], nil)
	owned.Reassign(authorship.Person, t.Files[path].skippedBy())
	for _, edit := range t.callsAt(path) {
		owned.Confirm(edit.Owner, edit.Conversation.OrPerson(), edit.holds)
	}
	return owned
}

// addSkipped adds those of the files that the commit changes. They are too large to be read.
func (t *tracker) addSkipped(files filesByOwner, commit objects.Commit, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	now, err := t.repo.Entries(string(commit.Tree), paths)
	if err != nil {
		return err
	}
	before, err := t.repo.Entries(string(git.Commit{Commit: commit}.Span().Base), paths)
	for _, path := range paths {
		if blob := now[path]; blob != "" && blob != before[path] {
			owner := t.Files[path].Skipped
			files[owner] = append(files[owner], wholeFile(path, blob))
		}
	}
	return err
}

func wholeFile(path string, blob objects.ID) objects.FileLines {
	all := []objects.LineRange{{First: 1, Last: objects.MaxLine}}
	return objects.FileLines{Path: text.Name(path), Blob: blob, Lines: all}
}

// anyone stands for the conversation of lines that any agent, or the person, may have written.
func anyone() objects.AgentWork {
	return objects.AgentWork{
		AgentSession: objects.SumAgentSession("unknown"), Persona: objects.Identity{ID: "unknown"},
		Doubt: objects.OrAnyone,
	}
}

func (t *tracker) workOf(files filesByOwner) (all []objects.AgentWork) {
	add := func(owner authorship.Owner, work objects.AgentWork) {
		if work.Files = files[owner]; work.Files != nil {
			slices.SortFunc(work.Files, func(a, b objects.FileLines) int { return cmp.Compare(a.Path, b.Path) })
			all = append(all, work)
		}
	}
	for _, c := range t.Conversations {
		work := objects.AgentWork{AgentSession: c.ID, Persona: c.Persona, Model: c.Model}
		add(c.Owner, work)
		work.Doubt = objects.OrThePerson
		add(c.Owner.OrPerson(), work)
	}
	slices.SortFunc(all, func(a, b objects.AgentWork) int {
		return cmp.Or(cmp.Compare(a.Doubt, b.Doubt), b.Len()-a.Len(), cmp.Compare(a.AgentSession, b.AgentSession))
	})
	add(authorship.Unclear, anyone())
	return all
}

// carry adds the lines of an earlier capture to the sources. It reports false if
// Git no longer has all of the files.
func (t *tracker) carry(capture []objects.AgentWork, into sources) (whole bool) {
	whole = true
	for _, work := range capture {
		owner := t.ownerOf(work)
		names := lists.Map(work.Files, func(f objects.FileLines) string { return string(f.Blob) })
		for i, b := range readNamed(t.repo, names) {
			whole = whole && b.lines != nil
			source := authorship.Plain(b.lines)
			for _, r := range work.Files[i].Lines {
				for n := r.First; n <= min(r.Last, len(b.lines)); n++ {
					source.Owners[n-1] = owner
				}
			}
			into[work.Files[i].Path] = append(into[work.Files[i].Path], source)
		}
	}
	return whole
}

func (t *tracker) ownerOf(work objects.AgentWork) authorship.Owner {
	if work.Doubt == objects.OrAnyone {
		return authorship.Unclear
	}
	c := t.conversation(work.AgentSession)
	c.Persona = cmp.Or(c.Persona, work.Persona)
	c.Model = cmp.Or(c.Model, work.Model)
	if work.Doubt != "" {
		return c.Owner.OrPerson()
	}
	return c.Owner
}
