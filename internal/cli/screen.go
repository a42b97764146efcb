package cli

import (
	"fmt"
	"os"
	"strconv"
	"time"

	"golang.org/x/term"
)

// A screen is what stdout can show.
type screen struct {
	// width is zero unless stdout is a terminal that knows its size.
	width    int
	coloured bool
}

func newScreen() screen {
	width, _, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil {
		return screen{}
	}
	return screen{width, os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

// A colour is the parameter of a terminal's SGR sequence. The zero one is none.
type colour string

const (
	bold    colour = "1"
	dim     colour = "2"
	red     colour = "31"
	green   colour = "32"
	yellow  colour = "33"
	blue    colour = "34"
	magenta colour = "35"
	cyan    colour = "36"
)

func (s screen) paint(c colour, text string) string {
	if !s.coloured || c == "" || text == "" {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[m"
}

// briefly gives a duration in its two largest units.
func briefly(d time.Duration) string {
	switch seconds := int64(d.Round(time.Second) / time.Second); {
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case seconds < 10:
		return fmt.Sprintf("%.1fs", d.Seconds())
	case seconds < 60:
		return fmt.Sprintf("%ds", seconds)
	case seconds < 3600:
		return fmt.Sprintf("%dm%02ds", seconds/60, seconds%60)
	default:
		return fmt.Sprintf("%dh%02dm", seconds/3600, seconds/60%60)
	}
}

// thousands gives a count as in "1,234,567". It gives "" for zero.
func thousands[N int | int64](n N) string {
	if n == 0 {
		return ""
	}
	digits := strconv.FormatInt(int64(n), 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// dollars gives a cost to the cent. It gives "" for zero, because most agents report no cost.
func dollars(micro int64) string {
	const cent = 10_000
	switch cents := micro/cent + micro%cent/(cent/2); {
	case micro == 0:
		return ""
	case cents == 0:
		return "<$0.01"
	default:
		return fmt.Sprintf("$%d.%02d", cents/100, cents%100)
	}
}
