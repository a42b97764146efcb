package blame

import (
	"math"
	"slices"
	"time"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

func runOrigin(run *verify.Session, basis Basis) *Origin {
	who := run.Receipt.Attribution
	return &Origin{Persona: who.Persona, Human: who.Human, Model: run.Receipt.Ext.Agent().Model, Session: run.ID, Basis: basis}
}

// An innerCommit names no session, and may have been made by the command of a
// run. Such a commit comes before the run's checkpoint, which names the run.
type innerCommit struct {
	id       objects.ID
	authored time.Time
	// checkpoint is the nearest later commit that names a session, and distance
	// is the number of first parents from there to this commit.
	checkpoint objects.ID
	session    objects.SessionID
	distance   int
}

// clockSlack allows for commits that were dated by clocks which disagree.
const clockSlack = 24 * 60 * 60

// findInnerCommits pairs the commits that name no session with the checkpoints that follow them.
func findInnerCommits(repo *git.Repo, commits map[objects.ID]*authorship, revs []string) ([]innerCommit, error) {
	oldest := int64(math.MaxInt64)
	for _, c := range commits {
		if c.mayBeInner() {
			oldest = min(oldest, c.Time)
		}
	}
	if oldest == math.MaxInt64 {
		return nil, nil
	}
	history, err := repo.Ancestors(revs, oldest-clockSlack)
	if err != nil {
		return nil, err
	}
	var inner []innerCommit
	for checkpoint, end := range history {
		if len(end.Sessions) != 1 {
			continue
		}
		id := end.Parent
		for distance := 1; distance < maxRunCommits; distance++ {
			ancestor, known := history[id]
			if !known || len(ancestor.Sessions) > 0 {
				break
			}
			if c := commits[id]; c != nil && c.mayBeInner() {
				inner = append(inner, innerCommit{id, ancestor.Authored, checkpoint, end.Sessions[0], distance})
			}
			id = ancestor.Parent
		}
	}
	return inner, nil
}

// maxRunCommits bounds the search for a run's commits, which many branches
// could otherwise repeat along the same long history.
const maxRunCommits = 1000

// mayBeInner leaves out a root commit, because a run starts from a commit.
func (c *authorship) mayBeInner() bool { return len(c.sessions) == 0 && len(c.Parents) > 0 && !c.cut }

// madeBy reports whether the commit is part of the run's change, and was written
// while the run lasted. One that the command only pulled or picked is older.
func (c innerCommit) madeBy(run *verify.Session, same map[tie]int) bool {
	started := run.Receipt.StartedAt.Time().Truncate(time.Second)
	meanwhile := !c.authored.Before(started) && !c.authored.After(run.Receipt.FinishedAt.Time())
	return run.Kind() == objects.Run && meanwhile && c.distance < same[tie{c.checkpoint, c.session}]
}

// readOriginals learns the lines of amended or squashed runs from the commits
// that those runs made, where this clone still has them.
func (e *evidence) readOriginals() error {
	var spans []git.Span
	readable := map[objects.SessionID]bool{}
	for _, c := range e.commits {
		for _, run := range c.named {
			made := run.Receipt.Repository
			// A longer run may have pulled in a person's commits.
			if patch := run.Receipt.Patch; patch == nil || patch.Commits > 1 || readable[run.ID] {
				continue
			}
			// In a partial clone a commit can be present without its files, which
			// the remote may no longer have.
			if base, present := e.ancestor(made.Head, 1); present && base == made.StartHead && !e.repo.Partial() {
				readable[run.ID] = true
				spans = append(spans, git.Span{Base: base, Tip: made.Head})
			}
		}
	}
	added, err := e.repo.AddedLines(spans)
	if err != nil {
		return err
	}
	for _, c := range e.commits {
		for _, run := range c.named {
			if readable[run.ID] {
				c.moved = append(c.moved, runRecord(run, added[run.Receipt.Repository.Head]))
			}
		}
		c.named = slices.DeleteFunc(c.named, func(run *verify.Session) bool { return readable[run.ID] })
	}
	return nil
}

// runRecord lists the lines that a run's commit added, as a capture would.
func runRecord(run *verify.Session, files []git.AddedFile) *record {
	r := &record{files: map[string]*recordedFile{}}
	origin := runOrigin(run, Exact)
	for _, file := range files {
		recorded := &recordedFile{blob: file.Blob}
		for _, line := range file.Lines {
			recorded.ranges = append(recorded.ranges, ownedRange{objects.NewLineRange(line.Number, [][]byte{line.Text}), origin})
		}
		r.files[text.Name(file.Path)] = recorded
	}
	return r
}
