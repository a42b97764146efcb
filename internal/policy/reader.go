package policy

import (
	"slices"
	"strings"
)

// A reader turns the nodes of one document into the values of a policy.
type reader struct {
	version  Version
	root     *node
	defaults Check
	tools    toolReader
}

// A field is a key that a table may have, and the function that reads its value.
type field struct {
	key  string
	read func(*node) error
	// first is the earliest version that has the key.
	first Version
}

// key returns the field that reads its value into target.
func key[T any](name string, target *T, read func(*node) (T, error)) field {
	return field{key: name, read: func(n *node) (err error) {
		*target, err = read(n)
		return err
	}}
}

// sinceVersion2 marks a key that a policy without a version does not have.
func (f field) sinceVersion2() field {
	f.first = Version2
	return f
}

// readFields refuses a table with a key that is not among the fields. Then it
// reads the keys that the table has, in the order of the fields.
func (r *reader) readFields(table *node, fields ...field) error {
	entries, err := table.table()
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := r.checkKey(entry, fields); err != nil {
			return err
		}
	}
	for _, f := range fields {
		if entry, ok := table.byKey[f.key]; ok {
			if err := f.read(entry); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *reader) checkKey(entry *node, fields []field) error {
	i := slices.IndexFunc(fields, func(f field) bool { return f.key == entry.key })
	switch {
	case i >= 0 && fields[i].first <= r.version:
		return nil
	case i >= 0:
		return entry.keyAt.refuse("the key %s needs version = %d", entry.name(), fields[i].first).
			Then("remove the key, or put version = %d on the first line; upgrade servers and CI before that", fields[i].first)
	case entry.key == "version":
		return entry.keyAt.refuse("unknown key %s", entry.name()).Then("move it to the first line, above every [table]")
	}
	var known []string
	for _, f := range fields {
		if f.first <= r.version {
			known = append(known, f.key)
		}
	}
	return entry.keyAt.refuse("unknown key %s", entry.name()).
		Then("%s", suggest(entry.key, known, "move or remove it; the keys here are "+strings.Join(known, ", ")))
}

// readCheckNames reads a list of the names of defined checks, and drops repeats.
func (r *reader) readCheckNames(list *node) ([]string, error) {
	checks := r.root.lookUp("check")
	names, err := readEach(list, func(item *node) (string, error) {
		if checks.lookUp(item.text) != nil {
			return item.text, nil
		}
		role := "required"
		if list.key == "needs" {
			role = "needed"
		}
		return "", item.at.refuse("the %s check %s is not defined", role, quote(item.text)).
			Then("%s", suggest(item.text, checks.keys(), "define it in a [check.NAME] table, or take it out of "+list.key))
	})
	return distinct(names), err
}
