package policy

import (
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"example.com/git-pncc/objects"
)

// A kind is a TOML type, in the words of a refusal.
type kind string

const (
	stringKind kind = "a string"
	listKind   kind = "a list"
	tableKind  kind = "a table"
	numberKind kind = "a number"
	boolKind   kind = "a boolean"
	dateKind   kind = "a date or time"
)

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

// A node is a value of the document with its key and their places. An item of
// a list has the list's key.
type node struct {
	parent    *node
	key       string
	keyAt, at place
	kind      kind
	origin    origin
	text      string
	children  []*node // in file order
	byKey     map[string]*node
}

// entry returns the table's entry for key, which starts as an empty table.
func (n *node) entry(key string, at place, from origin) (entry *node, existed bool) {
	if entry, ok := n.byKey[key]; ok {
		return entry, true
	}
	if n.byKey == nil {
		n.byKey = map[string]*node{}
	}
	entry = &node{parent: n, key: key, keyAt: at, at: at, kind: tableKind, origin: from}
	n.byKey[key] = entry
	n.children = append(n.children, entry)
	return entry, false
}

// name returns the full key, quoted, such as "check.test.run".
func (n *node) name() string {
	var keys []string
	for ; n.parent != nil; n = n.parent {
		keys = append(keys, n.key)
	}
	slices.Reverse(keys)
	return quote(strings.Join(keys, "."))
}

func (n *node) wrongKind(want kind) *objects.Refusal {
	return n.at.refuse("%s has %s where %s belongs", n.name(), n.kind, want)
}

func (n *node) string() (string, error) {
	if n.kind != stringKind {
		return "", n.wrongKind(stringKind).Then("write it as one text in quotes")
	}
	if strings.ContainsRune(n.text, 0) {
		return "", n.at.refuse("%s holds a NUL byte, which no command can be given", n.name()).Then("remove it")
	}
	return n.text, nil
}

// list returns the items of a list of strings.
func (n *node) list() ([]*node, error) {
	if n.kind != listKind {
		return nil, n.wrongKind(listKind).Then(`write %s = ["one", "another"]`, n.key)
	}
	for _, item := range n.children {
		if _, err := item.string(); err != nil {
			return nil, err
		}
	}
	return n.children, nil
}

func (n *node) table() ([]*node, error) {
	if n.kind != tableKind {
		return nil, n.wrongKind(tableKind).Then(`write %s = { KEY = "VALUE" }, or give it a [header] of its own`, n.key)
	}
	return n.children, nil
}

// A field is a key that a table may have, and what reads its value.
type field struct {
	key  string
	read func(*node) error
}

// readFields refuses a key that is not among fields, and then reads those that
// the table has, in the order of fields.
func (n *node) readFields(fields ...field) error {
	entries, err := n.table()
	if err != nil {
		return err
	}
	keys := make([]string, len(fields))
	for i, f := range fields {
		keys[i] = f.key
	}
	for _, entry := range entries {
		if !slices.Contains(keys, entry.key) {
			return entry.keyAt.refuse("unknown key %s", entry.name()).
				Then("%s", suggest(entry.key, keys, "move or remove it; the keys here are "+strings.Join(keys, ", ")))
		}
	}
	for _, f := range fields {
		if entry, ok := n.byKey[f.key]; ok {
			if err := f.read(entry); err != nil {
				return err
			}
		}
	}
	return nil
}
