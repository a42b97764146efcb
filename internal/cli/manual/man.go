package manual

import (
	"fmt"
	"strings"
)

const aboutSettings = "Some flags can be settings. The flag wins over the variable, " +
	"and the variable over Git's config, " +
	"where the dashes may be left out, as in pncc.keepOutput. No setting stands in for a filter of log. " +
	"PNCC_SIGN and pncc.sign have no flag: if true, " +
	"receipts and marks are signed with the SSH key in pncc.signingKey, or else in user.signingKey."

// roff escapes running text, which then cannot be taken for a request.
func roff(text string) string {
	return `\&` +
		strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "~", `\(ti`, `"`, `\(dq`).Replace(text)
}

// Man is the man page.
func (m Manual) Man() string {
	var b strings.Builder
	section := func(title string, paragraphs ...string) {
		fmt.Fprintf(&b, ".SH %s\n", title)
		for i, paragraph := range paragraphs {
			if i > 0 {
				b.WriteString(".PP\n")
			}
			b.WriteString(roff(paragraph) + "\n")
		}
	}
	item := func(term, text string) { fmt.Fprintf(&b, ".TP\n\\fB%s\\fR\n%s\n", roff(term), roff(text)) }

	fmt.Fprintf(&b, ".TH GIT\\-PNCC 1 \"\" git\\-pncc \"Git Manual\"\n.nh\n.ad l\n.SH NAME\ngit\\-pncc \\- %s\n",
		purpose)
	section("SYNOPSIS", "git pncc COMMAND [flags] [ARG...]")
	section("DESCRIPTION",
		"git pncc runs slow work once: a check such as a test suite, or a command with side effects. "+
			"It stores how the work ended as a receipt "+
			"under refs/pncc/, and answers every exact retry from that receipt, after proving it again. "+
			"A failure gets a receipt just as a success does.",
		"Each attempt at a request is a session. "+
			"A REF names one: by its request's id, its own id or a prefix of that, its receipt's blob, "+
			"or a commit whose message names it. Flags may stand before or after it.")
	section("COMMANDS")
	for _, c := range m.Commands {
		fmt.Fprintf(&b, ".SS \"%s\"\n%s\n.PP\n.RS 4\n.nf\n",
			roff(c.Synopsis()), roff(sentence(c.Summary)+" "+c.about()))
		for _, example := range c.Examples {
			b.WriteString(roff(example) + "\n")
		}
		b.WriteString(".fi\n.RE\n")
		for _, f := range c.Flags {
			item(f.synopsis(), f.Usage)
		}
	}
	section("CONFIGURATION", aboutSettings)
	for _, name := range m.Settings {
		item("pncc."+name+", "+variable(name), "as --"+name)
	}
	section("ENVIRONMENT")
	item("PNCC_SESSION", "Given to the command: the id of its session.")
	item("PNCC_RESULT",
		`Given to the command: a file where it may name its failure, as in {"code": "MY_CODE", "retryable": true}.`)
	item("NO_COLOR", "If not empty, nothing is coloured.")
	section("EXIT STATUS",
		"run and check exit as the command did, also on replay: 128+n after signal n, 124 after a time-out, "+
			"and 1 for a failure that exited 0. "+
			"They exit 126 or 127 if it cannot be started, and 125 for every refusal of their own.",
		"Other commands exit 0, 1 for a failed proof or a refusal, and 2 for bad usage.")
	section("SEE ALSO", "git(1), and docs/reference.md in the source for the JSON fields and the codes.")
	return b.String()
}
