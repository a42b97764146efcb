package cli

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"example.com/git-pncc/internal/agent/blame"
	"example.com/git-pncc/internal/agent/capture"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

type blameOptions struct {
	rev    string
	ranges []string
}

func blameCommand() command {
	o := new(blameOptions)
	return command{
		name: "blame", operands: "FILE", min: 1, max: 1, action: o.run,
		summary: "show which agent or person wrote each line of a file",
		about: "Beside each line stand its commit, the persona and the model that wrote it, " +
			"the human who answers for it, and the session. " +
			"They come from the proven receipts of runs and captures.\n" +
			"In place of a persona, a blank means a person, and a dash that there is no record. " +
			"A question mark means that a session is in question, and nothing shows more. " +
			"A persona in brackets is only what the commit declares.",
		example: "git pncc blame src/parser.go -L 10,40",
		flags: []*option{
			stringFlag(&o.rev, "rev", "blame the file as it is in the commit `REV` (default: the work tree)"),
			listFlag(&o.ranges, "lines",
				"show only the lines `A,B`, in any form that git blame takes; may be repeated").short("L"),
		},
	}
}

func (o *blameOptions) run(_ context.Context, out *output, store *refs.Store, args operands) error {
	// The parser copies a flag's value to its other name, which adds an empty range.
	ranges := slices.DeleteFunc(o.ranges, func(lines string) bool { return lines == "" })
	request := blame.Request{Ranges: ranges, Worktree: o.rev == "" && store.Repo.Top != ""}
	var err error
	if o.rev == "" {
		request.Tip, err = store.Repo.Head()
	} else {
		request.Tip, err = resolve(store.Repo, o.rev)
	}
	if err != nil {
		return err
	}
	if request.Path, err = treePath(store.Repo, args.at(0)); err != nil {
		return err
	}
	debug.SetGCPercent(provingGCPercent)
	reader := openViewer(out, store).Reader
	result, err := blame.File(reader, request)
	if err == nil && capture.Owes(store.Repo, result.Unproven) {
		// Git was killed between a commit and its hook.
		finishCaptures(out, store)
		result, err = blame.File(reader, request)
	}
	if err != nil {
		return err
	}
	if out.json {
		err = emit(out, map[string][]blameRow{"lines": lists.Map(result.Lines, describeLine)}, "")
	} else {
		err = out.print(renderBlame(result.Lines, newScreen()))
	}
	warnOfGaps(out, result)
	return err
}

// treePath turns a path that the user typed into one from the top of the tree.
func treePath(repo *git.Repo, typed string) (string, error) {
	path := filepath.Join(repo.Prefix, typed)
	if filepath.IsAbs(typed) {
		// The top is known by its physical path. The file itself may be a link.
		dir, _ := filepath.EvalSymlinks(filepath.Dir(typed))
		path, _ = filepath.Rel(repo.Top, filepath.Join(cmp.Or(dir, filepath.Dir(typed)), filepath.Base(typed)))
	}
	if !filepath.IsLocal(path) {
		return "", usage("%q is outside the repository", typed)
	}
	return path, nil
}

func warnOfGaps(out *output, result blame.Result) {
	if result.Damage != nil {
		out.explain("warning:", objects.AsRefusal(result.Damage))
	}
	if len(result.Unproven) > 0 {
		out.notices().Warnf("the commits name %s without a receipt that counts here, such as %s",
			text.Count(len(result.Unproven), "session"), result.Unproven[0])
		out.say("next: git pncc fetch; if that does not help, git pncc inspect %s", result.Unproven[0])
	}
	if result.Cut {
		out.notices().Warnf("this clone is shallow, so its first commit stands for all older lines")
		out.say("next: git fetch --unshallow")
	}
}

type blameRow struct {
	Line    int                `json:"line"`
	Commit  *objects.ID        `json:"commit"`
	Persona *string            `json:"persona"`
	Human   *string            `json:"human"`
	Model   *string            `json:"model"`
	Session *objects.SessionID `json:"session"`
	Basis   objects.Basis      `json:"basis"`
}

func describeLine(l blame.Line) blameRow {
	return blameRow{
		Line: l.Number, Commit: null(l.Commit), Persona: null(l.Persona.ID), Human: null(l.Human.ID),
		Model: null(l.Model), Session: null(l.Session), Basis: l.Basis,
	}
}

// personaColours are given to the personas in the order of their first lines.
var personaColours = []colour{cyan, green, magenta, blue}

// blameTextWidth is the room that a terminal keeps for a line's own text.
const blameTextWidth = 50

// A blameSource is all that stands to the left of a line's number.
type blameSource struct {
	commit objects.ID
	blame.Origin
}

// renderBlame lays out each source once, because a file has far more lines than sources.
func renderBlame(lines []blame.Line, s screen) string {
	if len(lines) == 0 {
		return ""
	}
	t := table{columns: []column{{}, {most: 20}, {most: 28, spare: 1}, {most: 28, spare: 2}, {spare: 3}, {}}}
	rowOf := map[blameSource]int{}
	colours := map[string]colour{}
	for _, line := range lines {
		source := blameSource{line.Commit, line.Origin}
		if _, seen := rowOf[source]; seen {
			continue
		}
		rowOf[source] = len(t.rows)
		persona := cell{text: line.Persona.ID}
		switch {
		case line.Basis == objects.Named:
			persona = cell{persona.text + "?", yellow}
		case line.Basis == objects.Declared:
			persona = cell{"(" + persona.text + ")", dim}
		case line.Basis == objects.Unrecorded:
			persona = cell{"-", dim}
		case persona.text != "":
			colours[persona.text] = cmp.Or(colours[persona.text], personaColours[len(colours)%len(personaColours)])
			persona.colour = colours[persona.text]
		}
		commit := cmp.Or(line.Commit.Short(), "(edited)")
		t.add(cell{commit, dim}, persona, cell{line.Model, persona.colour},
			cell{text: line.Human.ID}, cell{string(line.Session), dim}, cell{text: "|"})
	}
	if s.width > 0 {
		s.width = max(s.width-blameTextWidth, 1)
	}
	rows := strings.Split(t.render(s), "|\n")
	digits := len(strconv.Itoa(lines[len(lines)-1].Number))
	var out strings.Builder
	for _, line := range lines {
		fmt.Fprintf(&out, "%s%*d) %s\n",
			rows[rowOf[blameSource{line.Commit, line.Origin}]], digits, line.Number, sourceText(line.Text))
	}
	return out.String()
}

// sourceText escapes a line of a file for a terminal, and keeps its tabs.
func sourceText(line []byte) string {
	line = bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
	return strings.Join(lists.Map(strings.Split(string(line), "\t"), text.Line), "\t")
}
