package git

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"time"

	"example.com/git-pncc/objects"
)

// A BlamedLine is a line of a file, and the place where a commit added it.
type BlamedLine struct {
	Number int
	Text   []byte
	// Source is shared by all the lines that one commit added under one path.
	Source *BlameSource
	// SourceNumber is the line's number in that commit.
	SourceNumber int
}

// A BlameSource is a commit, and the path that the blamed file had in it.
type BlameSource struct {
	// Commit is empty for lines that are not committed.
	Commit objects.ID
	Author objects.Identity
	Path   string
	// OldPath is the file's path in the commit's parent, if it had one.
	OldPath string
}

// Blame runs "git blame" on a path that starts at the top of the tree. With no
// commit it reads the file in the work tree. Each range is a value for -L.
func (r *Repo) Blame(commit objects.ID, path string, ranges []string) ([]BlamedLine, error) {
	// Ignoring a revision hands its lines to a guessed line of an older commit,
	// and a textconv changes the numbers. Either would credit the wrong author.
	blame := r.asUser("blame", "--porcelain", "--no-ignore-revs-file", "--no-textconv", "--no-progress", "--encoding=UTF-8").
		config("core.quotePath=true", "diff.algorithm=myers", "diff.indentHeuristic=true")
	for _, lines := range ranges {
		blame.args = append(blame.args, "-L"+lines)
	}
	if commit != "" {
		blame.args = append(blame.args, string(commit))
	}
	blame.args = append(blame.args, "--", path)
	out, err := blame.output()
	if err != nil {
		return nil, err
	}
	return parseBlame(out)
}

// parseBlame reads the porcelain format. It gives the details of a commit only
// once, and the path again only if the commit has lines under several.
func parseBlame(out []byte) ([]BlamedLine, error) {
	var lines []BlamedLine
	var line BlamedLine
	var source BlameSource
	latest := map[objects.ID]*BlameSource{}
	for raw := range bytes.Lines(out) {
		if content, isContent := bytes.CutPrefix(raw, []byte("\t")); isContent {
			if known := latest[source.Commit]; known == nil || *known != source {
				latest[source.Commit] = new(source)
			}
			line.Source = latest[source.Commit]
			line.Text = content
			lines = append(lines, line)
			continue
		}
		name, value, _ := strings.Cut(strings.TrimSuffix(string(raw), "\n"), " ")
		switch id := objects.ID(name); {
		case id.Valid():
			if _, err := fmt.Sscan(value, &line.SourceNumber, &line.Number); err != nil {
				return nil, fmt.Errorf("reading the output of git blame: %w", err)
			}
			if strings.Trim(name, "0") == "" {
				id = ""
			}
			source = BlameSource{Commit: id}
			if known := latest[id]; known != nil {
				source = *known
			}
		case name == "author":
			source.Author.Name = value
		case name == "author-mail":
			source.Author.ID = strings.Trim(value, "<>")
		case name == "previous":
			_, path, _ := strings.Cut(value, " ")
			source.OldPath = unquotePath(path)
		case name == "filename":
			source.Path = unquotePath(value)
		}
	}
	return lines, nil
}

// unquotePath reads a path as Git prints it under core.quotePath. Git's escapes
// are a subset of Go's.
func unquotePath(printed string) string {
	if path, err := strconv.Unquote(printed); err == nil && printed[0] == '"' {
		return path
	}
	return printed
}

// An Ancestor is a commit, with what tells whether a run made it.
type Ancestor struct {
	// Parent is the first parent, and empty for a root commit.
	Parent objects.ID
	// Authored survives a rebase, which the committer's date does not.
	Authored time.Time
	// Sessions are those that the commit's trailers name.
	Sessions []objects.SessionID
}

// Ancestors returns the commits that revs select, back to a committer's date in
// seconds since 1970.
func (r *Repo) Ancestors(revs []string, since int64) (map[objects.ID]Ancestor, error) {
	const format = "--format=%H,%at,%P,%(trailers:key=PNCC-Session,valueonly,unfold,separator=%x20)"
	out, err := r.sealed("rev-list", "--no-commit-header", "--encoding=UTF-8", format, fmt.Sprint("--max-age=", max(since, 0)), "--stdin").
		input(strings.Join(revs, "\n") + "\n").output()
	ancestors := map[objects.ID]Ancestor{}
	for line := range strings.Lines(string(out)) {
		fields := strings.SplitN(line, ",", 4)
		if len(fields) < 4 {
			continue
		}
		seconds, _ := strconv.ParseInt(fields[1], 10, 64) // As in Git, a bad date counts as 1970.
		parent, _, _ := strings.Cut(fields[2], " ")
		ancestor := Ancestor{Parent: objects.ID(parent), Authored: time.Unix(seconds, 0)}
		for value := range strings.FieldsSeq(fields[3]) {
			if id := objects.SessionID(value); id.Valid() {
				ancestor.Sessions = append(ancestor.Sessions, id)
			}
		}
		ancestors[objects.ID(fields[0])] = ancestor
	}
	return ancestors, err
}
