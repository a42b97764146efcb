package agent

import (
	"bytes"
	"math"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/git-pncc/objects"
)

// A value is JSON text that is parsed on demand. A field that is missing or has
// another type reads as zero. So if a new release of an agent changes a field,
// we lose that field alone.
type value []byte

// lenient accepts invalid UTF-8, because agents pass on whatever their tools print.
func lenient() []jsontext.Options {
	return []jsontext.Options{jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)}
}

func newDecoder(text []byte) *jsontext.Decoder {
	return jsontext.NewDecoder(bytes.NewBuffer(text), lenient()...)
}

func (v value) valid() bool    { return jsontext.Value(v).IsValid(lenient()...) }
func (v value) isObject() bool { return jsontext.Value(v).Kind() == '{' }
func (v value) isArray() bool  { return jsontext.Value(v).Kind() == '[' }

// children yields an object's members, or an array's elements with no name.
func (v value) children(yield func(name string, child value) bool) {
	dec := newDecoder(v)
	if _, err := dec.ReadToken(); err != nil || dec.StackDepth() == 0 {
		return
	}
	for {
		var name string
		if v.isObject() {
			quoted, err := dec.ReadValue()
			if err != nil {
				return
			}
			name = value(quoted).text()
		}
		child, err := dec.ReadValue()
		end := int(dec.InputOffset())
		if err != nil || !yield(name, v[end-len(child):end]) {
			return
		}
	}
}

// get returns the member of that name, or nil.
func (v value) get(name string) value {
	for n, child := range v.children {
		if n == name {
			return child
		}
	}
	return nil
}

// hasType reports whether v is an event of the given type. Most events are ruled
// out without being parsed.
func (v value) hasType(kind string) bool {
	return bytes.Contains(v, []byte(kind)) && v.get("type").text() == kind
}

func (v value) last() (last value) {
	for _, child := range v.children {
		last = child
	}
	return last
}

func (v value) text() string {
	if jsontext.Value(v).Kind() != '"' {
		return ""
	}
	text, _ := jsontext.AppendUnquote(nil, v) // invalid UTF-8 is replaced
	return string(text)
}

func (v value) count() int64 { return v.scaled(1) }

// scaled returns a number times factor, within what a record can hold.
func (v value) scaled(factor float64) int64 {
	if jsontext.Value(v).Kind() != '0' {
		return 0
	}
	n, _ := strconv.ParseFloat(string(v), 64) // out of range gives an infinity
	return int64(min(max(math.Round(n*factor), 0), objects.MaxInteger))
}
