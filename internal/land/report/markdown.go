package report

import (
	"fmt"
	"slices"
	"strings"

	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/internal/sys/text"
)

// markup is Markdown on one line. Stored text becomes markup only through code.
type markup string

// code formats stored text as a code span for a table's cell. Anywhere else, a
// forge could turn it into a link, a mention, a reference or an emoji.
func code[T ~string](stored T) markup {
	if stored == "" {
		return ""
	}
	var b strings.Builder
	// These count the backslashes and backticks right before here, and the longest run of backticks.
	var backslashes, backticks, longest int
	for _, r := range text.Line(string(stored)) {
		if r == '|' {
			// Some renderers end the cell at a pipe behind an even number of backslashes.
			b.WriteString(strings.Repeat(`\`, backslashes+1))
		}
		b.WriteRune(r)
		backslashes++
		if r != '\\' {
			backslashes = 0
		}
		backticks++
		if r != '`' {
			backticks = 0
		}
		longest = max(longest, backticks)
	}
	span := b.String()
	// A renderer takes one space from each end, unless there is nothing else.
	if strings.Trim(span, "` ") != span && strings.Trim(span, " ") != "" {
		span = " " + span + " "
	}
	fence := strings.Repeat("`", longest+1)
	return markup(fence + span + fence)
}

func markupf(format string, args ...any) markup { return markup(fmt.Sprintf(format, args...)) }

// when gives m if the condition holds, and otherwise nothing.
func when(holds bool, m markup) markup {
	if holds {
		return m
	}
	return ""
}

// A page is a series of blocks with a blank line between them.
type page struct{ strings.Builder }

func (p *page) block(lines ...markup) {
	if p.Len() > 0 {
		p.WriteByte('\n')
	}
	for _, line := range lines {
		p.WriteString(string(line) + "\n")
	}
}

func (p *page) list(heading markup, items ...markup) {
	p.block("## " + heading)
	p.block(lists.Map(items, func(item markup) markup { return "- " + item })...)
}

// A row is the cells of one line of a table.
type row []markup

func (r row) line() markup {
	line := markup("|")
	for _, cell := range r {
		line += " " + cell + " |"
	}
	return line
}

func (p *page) table(header row, rows []row) {
	rule := slices.Repeat(row{"---"}, len(header))
	p.block(lists.Map(append([]row{header, rule}, rows...), row.line)...)
}

// compactTable is a table without the columns that are empty in every row.
func (p *page) compactTable(header row, rows []row) {
	for column := len(header) - 1; column >= 0; column-- {
		if slices.ContainsFunc(rows, func(r row) bool { return r[column] != "" }) {
			continue
		}
		header = slices.Delete(header, column, column+1)
		for i := range rows {
			rows[i] = slices.Delete(rows[i], column, column+1)
		}
	}
	p.table(header, rows)
}

// facts is a table of names and values, without those that have no value.
func (p *page) facts(rows ...row) {
	p.table(row{"Field", "Value"}, slices.DeleteFunc(rows, func(r row) bool { return r[1] == "" }))
}
