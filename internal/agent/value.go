package agent

import (
	"bytes"
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"example.com/git-pncc/objects"
)

// A value is JSON text that is parsed on demand. A field that is missing or has
// another type reads as zero. So if a new release of an agent changes a field,
// we lose that field alone.
type value []byte

func (v value) valid() bool    { return gjson.ValidBytes(v) }
func (v value) isObject() bool { return gjson.ParseBytes(v).IsObject() }
func (v value) isArray() bool  { return gjson.ParseBytes(v).IsArray() }

// get returns what a path such as "error.message" leads to, or nil.
func (v value) get(path string) value {
	if found := gjson.GetBytes(v, path); found.Exists() {
		return value(found.Raw)
	}
	return nil
}

// children yields an object's members, or an array's elements with no name.
func (v value) children(yield func(name string, child value) bool) {
	if parsed := gjson.ParseBytes(v); parsed.Type == gjson.JSON {
		parsed.ForEach(func(name, child gjson.Result) bool { return yield(name.Str, value(child.Raw)) })
	}
}

// all reports whether something holds for each of the children.
func (v value) all(holds func(value) bool) bool {
	for _, child := range v.children {
		if !holds(child) {
			return false
		}
	}
	return true
}

// is compares a number or a boolean with its spelling, so that an absent one does not read as zero.
func (v value) is(literal string) bool { return string(v) == literal }

func (v value) isOneOf(texts ...string) bool { return slices.Contains(texts, v.text()) }

// hasType reports whether v is an event of the given type. Most events are ruled
// out without being parsed.
func (v value) hasType(kind string) bool {
	return bytes.Contains(v, []byte(kind)) && v.get("type").text() == kind
}

// text replaces invalid UTF-8, because agents pass on whatever their tools print.
func (v value) text() string { return strings.ToValidUTF8(gjson.ParseBytes(v).Str, "\ufffd") }

func (v value) count() int64 { return v.scaled(1) }

// scaled returns a number times factor, within what a record can hold. gjson's own
// Int would also read a string or a boolean as a number.
func (v value) scaled(factor float64) int64 {
	if n := gjson.ParseBytes(v).Num * factor; n > 0 {
		return int64(min(math.Round(n), objects.MaxInteger))
	}
	return 0
}
