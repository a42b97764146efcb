// Package tamper forges sessions for tests. The binary does not import it.
//
// It works on plain JSON, so that it can write what no record type can hold.
package tamper

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/git-pncc/objects"
)

// Files is a session's directory: each file's content by its path.
type Files map[string]string

// Records lists the records in the order in which they are written.
func (f Files) Records() []string {
	names := []string{"request.json"}
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if strings.HasPrefix(name, "journal/") {
			names = append(names, name)
		}
	}
	return slices.DeleteFunc(append(names, "receipt.json", "binding.json"), func(name string) bool {
		_, present := f[name]
		return !present
	})
}

// With returns a copy of f in which one file has this content.
func (f Files) With(name, content string) Files {
	f = maps.Clone(f)
	f[name] = content
	return f
}

// Without returns a copy of f that lacks these files.
func (f Files) Without(names ...string) Files {
	f = maps.Clone(f)
	maps.DeleteFunc(f, func(name, _ string) bool { return slices.Contains(names, name) })
	return f
}

// A Fit says which hashes a forger makes to fit after a change.
type Fit string

// Git's own ids always fit.
const (
	FitNothing Fit = "no hashes fitted"
	FitLinks   Fit = "blob ids fitted"
	FitAll     Fit = "blob ids and contents_sha256 fitted"
)

// Fitted returns a copy of f with the hashes mended in each record but spared.
func (f Files) Fitted(fit Fit, format objects.Format, spared string) Files {
	f = maps.Clone(f)
	var prev objects.ID
	var contents []string
	for _, name := range f.Records() {
		set := func(field, value string) {
			before, rest, found := strings.Cut(f[name], `"`+field+`":"`)
			if _, after, _ := strings.Cut(rest, `"`); found && name != spared && fit != FitNothing {
				f[name] = before + `"` + field + `":"` + value + `"` + after
			}
		}
		switch name {
		case "receipt.json":
			set("terminal_event", string(prev))
			if fit == FitAll {
				set("contents_sha256", string(objects.Sum(objects.LabelContents, contents...)))
			}
		case "binding.json":
			set("terminal_event", string(prev))
			set("receipt", string(format.Blob([]byte(f["receipt.json"])).ID))
		default:
			set("prev", string(prev))
			prev, contents = format.Blob([]byte(f[name])).ID, append(contents, f[name])
		}
	}
	return f
}

// An Edit is a session with one record changed, and no hash mended.
type Edit struct {
	Record string
	// Field is the dotted path of what was changed, or empty for the record as a whole.
	Field, How string
	Files      Files
}

func (e Edit) String() string { return e.Record + " " + strings.TrimSpace(e.Field+" "+e.How) }

// Edits changes and removes each field of each record, and damages each record
// as a whole in every way that a file can be.
func (f Files) Edits() []Edit {
	var edits []Edit
	records := f.Records()
	for i, name := range records {
		text := f[name]
		next := records[(i+1)%len(records)]
		edits = append(edits,
			Edit{name, "", "dropped", f.Without(name)},
			Edit{name, "", "emptied", f.With(name, "")},
			Edit{name, "", "spelt with a space", f.With(name, "{ "+text[1:])},
			Edit{name, "", "spelt with an escape", f.With(name, strings.Replace(text, `"schema"`, `"\u0073chema"`, 1))},
			Edit{name, "", "replaced by the next", f.With(name, f[next])},
			Edit{name, "", "swapped with the next", f.With(name, f[next]).With(next, text)},
		)
		var record any
		if err := json.Unmarshal([]byte(text), &record); err != nil {
			panic(err)
		}
		vary(record, "", func(field, how string) { edits = append(edits, Edit{name, field, how, f.With(name, encode(record))}) })
	}
	return edits
}

// vary calls visit while each field below value is removed, and while it is changed.
func vary(value any, path string, visit func(field, how string)) {
	if list, ok := value.([]any); ok {
		for _, element := range list {
			vary(element, path, visit)
		}
	}
	object, _ := value.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(object)) {
		old := object[name]
		delete(object, name)
		visit(path+name, "removed")
		if object[name] = another(old); object[name] != nil {
			visit(path+name, "changed")
		}
		object[name] = old
		vary(old, path+name+".", visit)
	}
}

// another returns a different value that is as well-formed as it can be, so
// that a proof has to refuse it and not the parser.
func another(value any) any {
	switch v := value.(type) {
	case bool:
		return !v
	case float64:
		return v + 1
	case string:
		if opposite, ok := map[string]string{"DORMANT": "DORMANT_AFTER_FAILURE", "DORMANT_AFTER_FAILURE": "DORMANT", "ACTIVE": "DORMANT"}[v]; ok {
			return opposite
		}
		if v == "" {
			return "0"
		}
		at, digit := len(v)-1, "0"
		if strings.HasSuffix(v, "Z") { // a time
			at--
		}
		if v[at] == '0' {
			digit = "1"
		}
		return v[:at] + digit + v[at+1:]
	}
	return nil
}

func encode(record any) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(record); err != nil {
		panic(err)
	}
	return strings.TrimSuffix(b.String(), "\n")
}

// Commit is the input for "git fast-import" that makes a commit on ref, with
// the files below dir in place of what was there. from may be empty.
func (f Files) Commit(ref, from, dir string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "commit %s\ncommitter Dev <dev@example.com> now\ndata 0\n", ref)
	if from != "" {
		fmt.Fprintf(&b, "from %s\n", from)
	}
	if dir != "" {
		fmt.Fprintf(&b, "D %s\n", dir)
		dir += "/"
	}
	for _, name := range slices.Sorted(maps.Keys(f)) {
		fmt.Fprintf(&b, "M 100644 inline %s%s\ndata %d\n%s\n", dir, name, len(f[name]), f[name])
	}
	return b.String()
}
