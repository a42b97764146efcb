package report

import (
	"cmp"
	"strings"

	"example.com/git-pncc/internal/agent/blame"
)

func renderShares(p *page, shares blame.Shares) {
	if shares.Added > 0 {
		p.block("## Added lines")
		p.table(row{"Written by", "Lines", "Share"}, shareRows(shares))
	}
}

// renderParts gives the shares within each part.
func renderParts(p *page, by blame.Split, parts []blame.Part) {
	var rows []row
	for _, part := range parts {
		for _, share := range shareRows(part.Lines) {
			rows = append(rows, append(row{cmp.Or(code(part.Value), "none")}, share...))
		}
	}
	if len(rows) > 0 {
		p.block("## Added lines by " + markup(by))
		p.table(row{markup(strings.ToUpper(string(by[:1]))) + markup(by[1:]), "Written by", "Lines", "Share"}, rows)
	}
}

func shareRows(shares blame.Shares) (rows []row) {
	add := func(who markup, lines int) {
		if lines > 0 {
			percent := 100 * float64(lines) / float64(shares.Added)
			rows = append(rows, row{who, markupf("%d", lines), markupf("%.1f%%", percent)})
		}
	}
	for _, share := range shares.Personas {
		add(code(share.Persona), share.Lines)
	}
	add("People", shares.People)
	add("Unclear", shares.Unclear)
	for _, share := range shares.Declared {
		add(code(share.Persona)+", declared", share.Lines)
	}
	add("No record", shares.Unrecorded)
	return rows
}
