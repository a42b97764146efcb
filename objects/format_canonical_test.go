package objects

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"

	jsonv2 "github.com/go-json-experiment/json"
)

// rfc8785 canonicalizes JSON that holds only integers. It follows the RFC's
// text, and shares no code with the library that writes records.
func rfc8785(t *testing.T, data []byte) string {
	t.Helper()
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatalf("%q: %v", data, err)
	}
	return canonicalValue(value)
}

func canonicalValue(value any) string {
	var parts []string
	switch v := value.(type) {
	case map[string]any:
		for _, name := range slices.SortedFunc(maps.Keys(v), byCodeUnits) {
			parts = append(parts, canonicalValue(name)+":"+canonicalValue(v[name]))
		}
		return "{" + strings.Join(parts, ",") + "}"
	case []any:
		for _, element := range v {
			parts = append(parts, canonicalValue(element))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case string:
		for _, r := range v {
			if i := strings.IndexRune("\"\\\b\t\n\f\r", r); i >= 0 {
				parts = append(parts, `\`+`"\btnfr`[i:i+1])
			} else if r < ' ' {
				parts = append(parts, fmt.Sprintf(`\u%04x`, r))
			} else {
				parts = append(parts, string(r))
			}
		}
		return `"` + strings.Join(parts, "") + `"`
	case float64:
		return strconv.FormatInt(int64(v), 10)
	case bool:
		return strconv.FormatBool(v)
	}
	return "null"
}

func byCodeUnits(a, b string) int {
	return slices.Compare(utf16.Encode([]rune(a)), utf16.Encode([]rune(b)))
}

func awkwardText(random *rand.Rand) string {
	runes := []rune("aZ_0 \x00\b\t\n\f\r\x1f\x7f\"\\/<>&\u0080é\u0301中\u2028\u2029\ud7ff\ue000\ufb33\ufeff\ufffd\uffff😀\U0010ffff")
	text := make([]rune, 1+random.IntN(4))
	for i := range text {
		text[i] = runes[random.IntN(len(runes))]
	}
	return string(text)
}

// fill sets every field at every depth, so that a new one cannot be overlooked.
func fill(t *testing.T, v reflect.Value, random *rand.Rand) {
	switch kind := v.Kind(); {
	case v.Type() == reflect.TypeFor[Ext]():
		ext := map[string]any{}
		for range 6 {
			ext[awkwardText(random)] = map[string]any{awkwardText(random): -MaxInteger, awkwardText(random): []string{awkwardText(random)}}
		}
		data, _ := json.MarshalIndent(ext, "", " ") // in byte order, with more escapes than the RFC allows
		v.SetString(string(data))
	case kind == reflect.String:
		v.SetString(awkwardText(random))
	case kind == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(1 + random.Int64N(MaxInteger))
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(t, v.Elem(), random)
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(t, v.Index(0), random)
	case kind == reflect.Struct:
		for i := range v.NumField() {
			fill(t, v.Field(i), random)
		}
	default:
		t.Fatalf("a record may hold no %s", v.Type())
	}
}

func TestFormatFieldOrderGivesRFC8785(t *testing.T) {
	random := rand.New(rand.NewPCG(87, 85))
	for _, name := range slices.Sorted(maps.Keys(blankRecords())) {
		for range 100 {
			record := blankRecords()[name]
			fill(t, reflect.ValueOf(record).Elem(), random)
			got, err := jsonv2.Marshal(record) // as Encode does, once a record is valid
			if err != nil {
				t.Fatal(err)
			}
			if want := rfc8785(t, got); string(got) != want {
				t.Fatalf("%s:\n got %q\nwant %q", name, got, want)
			}
		}
	}
}

// Whatever is accepted is canonical, and is written back byte for byte.
func FuzzFormatRecord(f *testing.F) {
	for _, v := range readVectors[recordVector](f, "records.jsonl") {
		f.Add(v.data())
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for name, record := range blankRecords() {
			switch err := Decode(data, record); codeOf(err) {
			case RecordInvalid, FormatTooNew, LimitExceeded:
			case "VALID":
				if again, _ := Encode(record); !bytes.Equal(again, data) || rfc8785(t, data) != string(data) {
					t.Errorf("a second spelling of a %s is accepted: %q", name, data)
				}
			default:
				t.Errorf("%s: %v", name, err)
			}
		}
	})
}
