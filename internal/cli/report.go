package cli

import (
	"strings"

	"example.com/git-pncc/internal/report"
)

func reportCommand() command {
	return command{
		name: "report", operands: "[REF | A..B]", max: 1, action: (*call).writeReport,
		summary: "print a Markdown record of a publication, a session or a range",
		about: "Without REF it is the latest publication. REF may also be a queue id or a published commit.\n" +
			"It rests on proven receipts alone, and is the same in every clone that has them.",
		example: "git pncc report origin/main..HEAD",
	}
}

func (c *call) writeReport() error {
	found, err := c.gatherReport(c.arg(0))
	if err != nil {
		return err
	}
	// A range goes by the policy of its own commits, and not by HEAD's.
	if found.Range == nil {
		found.SignersUnknown = c.signersUnknown
	}
	markdown := found.Markdown()
	return emit(&c.output, struct {
		report.Report
		Markdown string `json:"markdown"`
	}{found, markdown}, markdown)
}

func (c *call) gatherReport(ref string) (report.Report, error) {
	reader := c.reader()
	if len(c.args) == 0 {
		return report.Latest(reader)
	}
	if strings.Contains(ref, "..") {
		// A request's id may have two dots in it too.
		if target, _ := reader.Resolve(ref); !target.Request || target.Named == nil {
			base, tip, err := c.parseRange(ref)
			if err != nil {
				return report.Report{}, err
			}
			return report.Between(c.store, base, tip)
		}
	}
	return report.Named(reader, ref)
}
