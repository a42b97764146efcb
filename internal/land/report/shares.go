package report

import "example.com/git-pncc/internal/agent/blame"

func renderShares(p *page, shares blame.Shares) {
	if shares.Added == 0 {
		return
	}
	var rows []row
	add := func(who markup, lines int) {
		if lines > 0 {
			rows = append(rows, row{who, markupf("%d", lines), markupf("%.1f%%", 100*float64(lines)/float64(shares.Added))})
		}
	}
	for _, share := range shares.Personas {
		add(code(share.Persona), share.Lines)
	}
	add("People", shares.People)
	add("Unclear", shares.Unclear)
	p.block("## Added lines")
	p.table(row{"Written by", "Lines", "Share"}, rows)
}
