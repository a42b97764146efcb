package cli

import (
	"strings"

	"example.com/git-pncc/internal/land/report"
	"example.com/git-pncc/internal/team/gate"
)

// The formats of a report.
const (
	markdownFormat = "markdown"
	inTotoFormat   = "in-toto"
)

type reportOptions struct{ format, branch string }

func reportCommand() command {
	o := new(reportOptions)
	return command{
		name: "report", operands: "[REF | A..B]", max: 1, action: o.run,
		summary: "print a Markdown record of a publication, a session or a range",
		about: "Without REF it is the latest publication. REF may also be a queue id or a published commit.\n" +
			"It rests on proven receipts alone, and is the same in every clone that has them.",
		example: "git pncc report origin/main..HEAD",
		flags: []*option{
			stringFlag(&o.format, "format", "print the report as `FORMAT`: markdown (default), or in-toto for one JSON statement a line"),
			stringFlag(&o.branch, "branch", "show what the rule of the branch `NAME` requires of A..B"),
		},
	}
}

func (o *reportOptions) run(c *call) error {
	if o.format != "" && o.format != markdownFormat && o.format != inTotoFormat {
		return c.usage("--format takes %s or %s, and not %q", markdownFormat, inTotoFormat, o.format)
	}
	found, err := o.gather(c)
	if err != nil {
		return err
	}
	// A range goes by the policy of its own commits, and not by HEAD's.
	if found.Range == nil {
		found.SignersUnknown = c.signersUnknown
	}
	if o.format == inTotoFormat {
		return c.export(found)
	}
	markdown := found.Markdown()
	return emit(&c.output, struct {
		report.Report
		Markdown string `json:"markdown"`
	}{found, markdown}, markdown)
}

func (o *reportOptions) gather(c *call) (report.Report, error) {
	reader := c.reader()
	ref := c.arg(0)
	if strings.Contains(ref, "..") {
		// A request's id may have two dots in it too.
		if target, _ := reader.Resolve(ref); !target.Request || target.Named == nil {
			return o.gatherRange(c, ref)
		}
	}
	switch {
	case o.branch != "":
		return report.Report{}, c.usage("--branch needs a range, as in origin/main..HEAD")
	case len(c.args) == 0:
		return report.Latest(reader)
	case o.format == inTotoFormat:
		return report.NamedWhole(reader, ref)
	}
	return report.Named(reader, ref)
}

func (o *reportOptions) gatherRange(c *call, typed string) (report.Report, error) {
	base, tip, err := c.parseRange(typed)
	if err != nil {
		return report.Report{}, err
	}
	request := gate.Range(base, tip)
	if o.branch != "" {
		if err := c.aimAt(&request, o.branch, false); err != nil {
			return report.Report{}, err
		}
	}
	return report.Between(c.store, base, request)
}

// export prints the report as in-toto statements.
func (c *call) export(found report.Report) error {
	statements, err := found.Statements()
	if err != nil {
		return err
	}
	if len(statements) == 0 {
		c.say("no statement: there is no check with a verdict, and no run or capture that made a commit")
	}
	var lines strings.Builder
	for _, statement := range statements {
		line, err := jsonLine(statement)
		if err != nil {
			return err
		}
		lines.WriteString(line)
	}
	return emit(&c.output, struct {
		Statements []report.Statement `json:"statements"`
	}{statements}, lines.String())
}
