package objects

import (
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func TestFormatManualHasEachDigestRight(t *testing.T) {
	manual := readFile(t, "../docs/format.md")
	for _, label := range regexp.MustCompile(`Label = "(.*)"`).FindAllStringSubmatch(readFile(t, "digest.go"), -1) {
		line := regexp.MustCompile(`(?m)^(\w{64}) ` + label[1] + ` (stream )?(.*)$`).FindStringSubmatch(manual)
		if line == nil {
			t.Errorf("the manual has no vector for %s", label[1])
			continue
		}
		var parts []string
		for _, quoted := range regexp.MustCompile(`"(\\.|[^"])*"`).FindAllString(line[3], -1) {
			part, _ := strconv.Unquote(quoted)
			parts = append(parts, part)
		}
		got := Sum(Label(label[1]), parts...)
		if line[2] != "" {
			got, _ = SumStream(Label(label[1]), strings.NewReader(parts[0]))
		}
		if string(got) != line[1] {
			t.Errorf("the digest is %s, and the manual has: %s", got, line[0])
		}
	}
}

func TestFormatManualNamesEachFieldAndEvent(t *testing.T) {
	var names []string
	var collect func(reflect.Type)
	collect = func(of reflect.Type) {
		switch of.Kind() {
		case reflect.Pointer, reflect.Slice:
			collect(of.Elem())
		case reflect.Struct:
			for field := range of.Fields() {
				name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
				names = append(names, name)
				collect(field.Type)
			}
		}
	}
	for _, record := range blankRecords() {
		collect(reflect.TypeOf(record))
	}
	for _, event := range regexp.MustCompile(`EventType = "(.*)"`).FindAllStringSubmatch(readFile(t, "event.go"), -1) {
		names = append(names, event[1])
	}
	manual := readFile(t, "../docs/format.md")
	for _, name := range names {
		if name != "-" && !strings.Contains(manual, "`"+name+"`") {
			t.Errorf("the manual does not name %s", name)
		}
	}
}
