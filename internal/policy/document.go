package policy

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2/unstable"

	"example.com/git-pncc/objects"
)

// A place is a line and a byte column of the policy, both counted from 1.
type place struct{ line, column int }

func (p place) String() string { return fmt.Sprintf("%s:%d:%d", File, p.line, p.column) }

func (p place) refuse(format string, args ...any) *objects.Refusal {
	return objects.Refuse(objects.PolicyInvalid, "%s: %s", p, fmt.Sprintf(format, args...))
}

// An origin is how a table came to be, which in TOML decides who may add to it.
type origin int

const (
	sealed  origin = iota // a value, such as an inline table
	implied               // the a of [a.b]
	headed                // the b of [a.b]
	dotted                // the a of a.b = 1
)

// A document gathers the library's expressions into a tree. The library's own
// decoder would lose the places and the order of tables, match keys whatever
// their case, and take quadratic time in the number of keys.
type document struct {
	parser     unstable.Parser
	lineStarts []int
}

func parseDocument(data []byte) (*node, error) {
	// TOML leaves a CRLF inside a multi-line string as it is, and a command
	// must have one fingerprint however the file was saved.
	data = bytes.ReplaceAll(bytes.TrimPrefix(data, []byte("\ufeff")), []byte("\r\n"), []byte("\n"))
	var d document
	offset := 0
	for line := range bytes.SplitSeq(data, []byte("\n")) {
		d.lineStarts = append(d.lineStarts, offset)
		offset += len(line) + 1
	}
	if i := bytes.IndexAny(data, "\x00\r"); i >= 0 {
		return nil, d.place(i).refuse("the file holds a stray %q", data[i]).
			Then("save %s as UTF-8 text with LF or CRLF line ends", File)
	}

	root := &node{kind: tableKind}
	section := root
	d.parser.Reset(data)
	for d.parser.NextExpression() {
		var err error
		if expr := d.parser.Expression(); expr.Kind == unstable.KeyValue {
			err = d.assign(section, expr)
		} else {
			section, err = d.open(root, expr)
		}
		if err != nil {
			return nil, err
		}
	}
	if err := d.parser.Error(); err != nil {
		return nil, d.syntaxError(err)
	}
	return root, nil
}

func (d *document) place(offset int) place {
	line, _ := slices.BinarySearch(d.lineStarts, offset+1)
	return place{line, offset - d.lineStarts[line-1] + 1}
}

func (d *document) syntaxError(err error) error {
	offset := len(d.parser.Data())
	if fault, ok := errors.AsType[*unstable.ParserError](err); ok && fault.Highlight != nil {
		offset = int(d.parser.Range(fault.Highlight).Offset)
	}
	// The library names a character by its first byte, so a pasted curly quote
	// or no-break space would be reported as some accented letter.
	message := err.Error()
	if rest := d.parser.Data()[offset:]; len(rest) > 0 {
		r, _ := utf8.DecodeRune(rest)
		message = strings.Replace(message, fmt.Sprintf("%#U", rest[0]), fmt.Sprintf("%#U", r), 1)
	}
	message = strings.Map(func(r rune) rune {
		if strconv.IsPrint(r) {
			return r
		}
		return '?'
	}, message)
	return d.place(offset).refuse("not valid TOML: %s", message).
		Then(`correct that line; text goes in quotes, and in 'single quotes' if it holds a backslash`)
}

// open returns the table that a [header] starts.
func (d *document) open(table *node, header *unstable.Node) (*node, error) {
	for keys := header.Key(); keys.Next(); {
		at := d.place(int(keys.Node().Raw.Offset))
		if header.Kind == unstable.ArrayTable {
			return nil, at.refuse("a policy has no [[lists of tables]]").Then("use single brackets, such as [check.test]")
		}
		table, _ = table.entry(string(keys.Node().Data), at, implied)
		if table.origin == sealed || keys.IsLast() && table.origin != implied {
			return nil, redefined(table, at)
		}
	}
	table.origin = headed
	return table, nil
}

// assign adds a key = value pair to table.
func (d *document) assign(table *node, pair *unstable.Node) error {
	for keys := pair.Key(); keys.Next(); {
		at := d.place(int(keys.Node().Raw.Offset))
		var existed bool
		table, existed = table.entry(string(keys.Node().Data), at, dotted)
		if existed && (keys.IsLast() || table.origin != dotted) {
			return redefined(table, at)
		}
	}
	return d.fill(table, pair.Value())
}

// fill makes n the given value.
func (d *document) fill(n *node, value *unstable.Node) error {
	n.origin, n.kind = sealed, kindOf(value.Kind)
	if value.Raw.Length > 0 { // The library gives a list no place, so it keeps its key's.
		n.at = d.place(int(value.Raw.Offset))
	}
	if n.kind == stringKind {
		n.text = string(value.Data)
	}
	for children := value.Children(); children.Next(); {
		var err error
		if n.kind == tableKind {
			err = d.assign(n, children.Node())
		} else {
			item := &node{parent: n.parent, key: n.key, keyAt: n.keyAt, at: n.at}
			n.children = append(n.children, item)
			err = d.fill(item, children.Node())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func redefined(n *node, at place) error {
	return at.refuse("%s is already defined on line %d", n.name(), n.keyAt.line).Then("keep one of the two, or join them")
}
