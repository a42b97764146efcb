// Package live keeps a line for each job that is under way at the bottom of a
// terminal. All else that is printed scrolls past above those lines.
package live

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"example.com/git-pncc/internal/sys/text"
)

// A Board is an output with live lines. It is safe for concurrent use.
type Board struct {
	out *os.File

	mu    sync.Mutex
	lines []line
	// drawn is the number of rows that are on the screen.
	drawn int
	// midLine is set while the last text written has not ended its line.
	midLine bool
	// tick redraws the times. It is nil while there are no lines.
	tick *time.Timer
}

type line struct {
	job, text string
	since     time.Time
}

// New returns a board that prints on out.
func New(out *os.File) *Board { return &Board{out: out} }

// IsTerminal reports whether live lines are shown at all.
func (b *Board) IsTerminal() bool {
	return term.IsTerminal(int(b.out.Fd())) && os.Getenv("TERM") != "dumb"
}

// Show sets the text of a job's line. The time since its first text follows it.
func (b *Board) Show(job, message string) {
	if !b.IsTerminal() {
		return
	}
	b.update(func() {
		at := slices.IndexFunc(b.lines, func(l line) bool { return l.job == job })
		if at < 0 {
			at = len(b.lines)
			b.lines = append(b.lines, line{job: job, since: time.Now()})
		}
		b.lines[at].text = text.Line(message)
	})
}

// Remove takes a job's line away, if it has one.
func (b *Board) Remove(job string) {
	b.update(func() { b.lines = slices.DeleteFunc(b.lines, func(l line) bool { return l.job == job }) })
}

// Write prints above the live lines.
func (b *Board) Write(p []byte) (n int, err error) {
	b.update(func() { n, err = above{b}.Write(p) })
	return n, err
}

// above writes to a board whose lines are erased.
type above struct{ board *Board }

func (a above) Write(p []byte) (int, error) {
	if len(p) > 0 {
		a.board.midLine = !bytes.HasSuffix(p, []byte("\n"))
	}
	return a.board.out.Write(p)
}

// Copy prints all of a text above the live lines, and ends its last line. What
// cannot be read or written is left out.
func (b *Board) Copy(from io.Reader) {
	b.update(func() {
		_, _ = io.Copy(above{b}, from)
		if b.midLine {
			fmt.Fprintln(b.out)
			b.midLine = false
		}
	})
}

// update erases the lines, makes a change, and draws them again.
func (b *Board) update(change func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.drawn > 0 {
		fmt.Fprintf(b.out, "\r\x1b[%dA\x1b[J", b.drawn)
		b.drawn = 0
	}
	if b.tick != nil {
		b.tick.Stop()
		b.tick = nil
	}
	change()
	if len(b.lines) == 0 || b.midLine {
		return
	}
	rows := b.rows()
	fmt.Fprint(b.out, strings.Join(rows, "\n")+"\n")
	b.drawn = len(rows)
	b.tick = time.AfterFunc(time.Second, func() { b.update(func() {}) })
}

// rows returns the lines cut to the terminal's size, since a row that wraps or
// scrolls away could not be erased.
func (b *Board) rows() (rows []string) {
	width, height, err := term.GetSize(int(b.out.Fd()))
	if err != nil || width < 2 || height < 3 {
		width, height = 80, 24
	}
	for i, l := range b.lines {
		if left := len(b.lines) - i; i == height-2 && left > 1 {
			return append(rows, clip(fmt.Sprintf("and %d more", left), width))
		}
		row := l.text
		if elapsed := time.Since(l.since).Truncate(time.Second); elapsed > 0 {
			row += " (" + elapsed.String() + ")"
		}
		rows = append(rows, clip(row, width))
	}
	return rows
}

// clip cuts a row short of the last column. It allows two columns for any
// character outside ASCII, which is the most that one takes.
func clip(row string, width int) string {
	for at, r := range row {
		width--
		if r > '~' {
			width--
		}
		if width < 1 {
			return row[:at]
		}
	}
	return row
}
