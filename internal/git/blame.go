package git

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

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
// tip it reads the file in the work tree, and with a base it looks no further back.
// Each range is a value for -L. White space within a line plays no part.
func (r *Repo) Blame(span Span, path string, ranges []string) ([]BlamedLine, error) {
	// Ignoring a revision hands its lines to a guessed line of an older commit,
	// and a textconv changes the numbers. Either would credit the wrong author.
	blame := r.asUser("blame", "--porcelain", "-w", "--no-ignore-revs-file", "--no-textconv", "--no-progress",
		"--encoding=UTF-8").
		config("core.quotePath=true", "diff.algorithm=myers", "diff.indentHeuristic=true")
	for _, lines := range ranges {
		blame.args = append(blame.args, "-L"+lines)
	}
	if span.Base != "" {
		blame.args = append(blame.args, "^"+string(span.Base))
	}
	if span.Tip != "" {
		blame.args = append(blame.args, string(span.Tip))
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
