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
	return objects.Refuse(objects.PolicyInvalid, "%s: %w", p, fmt.Errorf(format, args...))
}

// An origin is the syntax that created a table. In TOML it decides what may add
// to the table later.
type origin int

const (
	sealed  origin = iota // a value, such as an inline table
	implied               // the a of [a.b]
	headed                // the b of [a.b]
	dotted                // the a of a.b = 1
	listed                // the b of [[a.b]]
)

// A document builds a tree of nodes from the expressions that go-toml parses.
//
// This is the only file that uses go-toml's unstable package. The stable decoder
// cannot serve: it tells neither where a value stands nor in which order the
// checks are defined, and both appear in what users see.
type document struct {
	parser     unstable.Parser
	lineStarts []int
}

func newDocument(data []byte) *document {
	// TOML leaves a CRLF inside a multi-line string as it is, but a command must
	// have the same fingerprint however the file was saved.
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	var d document
	d.parser.Reset(data)
	offset := 0
	for line := range bytes.SplitSeq(data, []byte("\n")) {
		d.lineStarts = append(d.lineStarts, offset)
		offset += len(line) + 1
	}
	return &d
}

// topValue returns the value of a key that stands above the first table, or nil.
// It reads no further than that key, so the rest may be in any syntax.
func (d *document) topValue(key string) *node {
	d.parser.Reset(d.parser.Data())
	for d.parser.NextExpression() && d.parser.Expression().Kind == unstable.KeyValue {
		top := &node{kind: tableKind}
		if d.assign(top, d.parser.Expression()) == nil && top.byKey[key] != nil {
			return top.byKey[key]
		}
	}
	return nil
}

// parse returns the whole document as a table.
func (d *document) parse() (*node, error) {
	data := d.parser.Data()
	if i := bytes.IndexAny(data, "\x00\r"); i >= 0 {
		return nil, d.place(i).refuse("the file holds a stray %q", data[i]).
			Then("save %s as UTF-8 text with LF or CRLF line ends", File)
	}
	root := &node{kind: tableKind}
	section := root
	d.parser.Reset(data)
	for d.parser.NextExpression() {
		var err error
		switch expr := d.parser.Expression(); expr.Kind {
		case unstable.KeyValue:
			err = d.assign(section, expr)
		case unstable.ArrayTable:
			section, err = d.openItem(root, expr)
		default:
			section, err = d.openTable(root, expr)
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

func (d *document) placeOf(n *unstable.Node) place { return d.place(int(n.Raw.Offset)) }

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
	return d.place(offset).refuse("not valid TOML: %s", message).Because(err).
		Then(`correct that line; text goes in quotes, and in 'single quotes' if it holds a backslash`)
}

// openTable returns the table that a [header] starts.
func (d *document) openTable(table *node, header *unstable.Node) (*node, error) {
	for keys := header.Key(); keys.Next(); {
		at := d.placeOf(keys.Node())
		table, _ = table.entry(string(keys.Node().Data), at, implied)
		if table.origin == sealed || table.origin == listed || keys.IsLast() && table.origin != implied {
			return nil, redefined(table, at)
		}
	}
	table.origin = headed
	return table, nil
}

// openItem returns the table that a [[header]] adds to a list. The only such
// list in a policy is gate.branch.
func (d *document) openItem(root *node, header *unstable.Node) (*node, error) {
	var names []string
	var places []place
	for keys := header.Key(); keys.Next(); {
		names = append(names, string(keys.Node().Data))
		places = append(places, d.placeOf(keys.Node()))
	}
	if !slices.Equal(names, []string{"gate", "branch"}) {
		return nil, places[0].refuse("a policy has no [[lists of tables]] but [[gate.branch]]").
			Then("use single brackets, such as [check.test]")
	}
	gate, _ := root.entry(names[0], places[0], implied)
	if gate.origin == sealed {
		return nil, redefined(gate, places[0])
	}
	list, _ := gate.entry(names[1], places[1], listed)
	if list.origin != listed {
		return nil, redefined(list, places[1])
	}
	list.kind = listKind
	return list.addItem(places[0]), nil
}

// assign adds a key = value pair to table.
func (d *document) assign(table *node, pair *unstable.Node) error {
	for keys := pair.Key(); keys.Next(); {
		at := d.placeOf(keys.Node())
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
	n.origin = sealed
	n.kind = kindOf(value.Kind)
	// The library gives a list no place, so a list keeps the place of its key.
	if value.Raw.Length > 0 {
		n.at = d.placeOf(value)
	}
	if n.kind != listKind && n.kind != tableKind {
		n.text = string(value.Data)
	}
	for children := value.Children(); children.Next(); {
		var err error
		if n.kind == tableKind {
			err = d.assign(n, children.Node())
		} else {
			err = d.fill(n.addItem(n.at), children.Node())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func kindOf(k unstable.Kind) kind {
	switch k {
	case unstable.String:
		return stringKind
	case unstable.Array:
		return listKind
	case unstable.InlineTable:
		return tableKind
	case unstable.Integer, unstable.Float:
		return numberKind
	case unstable.Bool:
		return boolKind
	default:
		return dateKind
	}
}

func redefined(n *node, at place) error {
	return at.refuse("%s is already defined on line %d", n.name(), n.keyAt.line).
		Then("keep one of the two, or join them")
}
