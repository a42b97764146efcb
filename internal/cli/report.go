package cli

import (
	"context"
	"strings"
	"time"

	"example.com/git-pncc/internal/agent/blame"
	"example.com/git-pncc/internal/land/report"
	"example.com/git-pncc/internal/team/gate"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// The formats of a report.
const (
	markdownFormat = "markdown"
	inTotoFormat   = "in-toto"
)

type reportOptions struct {
	format, branch, by string
	period             periodFlags
}

func reportCommand() command {
	o := new(reportOptions)
	return command{
		name: "report", operands: "[REF | A..B]", max: 1, action: o.run,
		summary: "print a Markdown record of a publication, a session or a range",
		about: "Without REF it is the latest publication. REF may also be a queue id or a published commit.\n" +
			"With --since or --until and no range, it covers HEAD's commits of that period.\n" +
			"It rests on proven receipts alone, and is the same in every clone that has them.",
		example: "git pncc report origin/main..HEAD\ngit pncc report --since 30d --by human",
		flags: []*option{
			stringFlag(&o.format, "format",
				"print the report as `FORMAT`: markdown (default), or in-toto for one JSON statement a line"),
			stringFlag(&o.branch, "branch", "show what the rule of the branch `NAME` requires of A..B"),
			o.period.sinceFlag("commits made"),
			o.period.untilFlag("commits made"),
			stringFlag(&o.by, "by", "also split the added lines by `FIELD`: "+alternatives(blame.Splits())).
				offers(lowered(blame.Splits())...),
		},
	}
}

func (o *reportOptions) run(_ context.Context, out *output, store *refs.Store, args operands) error {
	if o.format != "" && o.format != markdownFormat && o.format != inTotoFormat {
		return usage("--format takes %s or %s, and not %q", markdownFormat, inTotoFormat, o.format)
	}
	view := openViewer(out, store)
	found, err := o.gather(view.Reader, args.at(0))
	if err != nil {
		return err
	}
	// A range goes by the policy of its own commits, and not by HEAD's.
	if found.Range == nil {
		found.SignersUnknown = view.signersUnknown
	}
	if o.format == inTotoFormat {
		return exportStatements(out, found)
	}
	markdown := found.Markdown()
	return emit(out, struct {
		report.Report
		Markdown string `json:"markdown"`
	}{found, markdown}, markdown)
}

func (o *reportOptions) gather(reader verify.Reader, ref string) (report.Report, error) {
	if strings.Contains(ref, "..") {
		// A request's id may have two dots in it too.
		if target, _ := reader.Resolve(ref); !target.Request || target.Named == nil {
			return o.gatherRange(reader.Store, ref)
		}
	}
	switch hasPeriod := o.period != (periodFlags{}); {
	case hasPeriod && ref == "":
		return o.gatherRange(reader.Store, "")
	case hasPeriod:
		return report.Report{}, usage("--since and --until take a range or nothing, and not %q", ref)
	case o.by != "":
		return report.Report{}, usage("--by needs a range, as in origin/main..HEAD, or a period, as in --since 30d")
	case o.branch != "":
		return report.Report{}, usage("--branch needs a range, as in origin/main..HEAD")
	case ref == "":
		return report.Latest(reader)
	case o.format == inTotoFormat:
		return report.NamedWhole(reader, ref)
	}
	return report.Named(reader, ref)
}

// gatherRange reports on the range that the user typed, or with none on HEAD's history.
func (o *reportOptions) gatherRange(store *refs.Store, typed string) (_ report.Report, err error) {
	var chosen report.Selection
	if chosen.Period, err = o.period.parse(time.Now()); err != nil {
		return report.Report{}, err
	}
	if o.by != "" {
		if chosen.By, err = choose("--by", o.by, blame.Splits()); err != nil {
			return report.Report{}, err
		}
	}
	var request gate.Request
	if typed == "" {
		head, err := store.Repo.Head()
		if err != nil {
			return report.Report{}, err
		}
		request = gate.Commit(head)
	} else {
		base, tip, err := parseRange(store.Repo, typed)
		if err != nil {
			return report.Report{}, err
		}
		request, chosen.Base = gate.Range(base, tip), base.ID
	}
	if o.branch != "" {
		if err := aimAt(store.Repo, &request, o.branch, false); err != nil {
			return report.Report{}, err
		}
	}
	return report.Between(store, request, chosen)
}

// exportStatements prints the report as in-toto statements.
func exportStatements(out *output, found report.Report) error {
	statements, err := found.Statements()
	if err != nil {
		return err
	}
	if len(statements) == 0 {
		out.say("no statement: there is no check with a verdict, and no run or capture that made a commit")
	}
	var lines strings.Builder
	for _, statement := range statements {
		line, err := jsonLine(statement)
		if err != nil {
			return err
		}
		lines.WriteString(line)
	}
	return emit(out, struct {
		Statements []report.Statement `json:"statements"`
	}{statements}, lines.String())
}
