package objects

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

type hexBytes []byte

func (h *hexBytes) UnmarshalText(text []byte) (err error) {
	*h, err = hex.DecodeString(string(text))
	return err
}

type recordVector struct {
	Name, Type, Text string
	Hex              hexBytes
	Code             Code
}

func (v recordVector) data() []byte { return append([]byte(v.Text), v.Hex...) }

type digestVector struct {
	Label            Label
	Parts            []hexBytes
	Stream, Preimage hexBytes
	SHA256           Digest
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil || len(data) == 0 {
		t.Fatalf("%s is empty or unreadable: %v", path, err)
	}
	return string(data)
}

func readVectors[T any](t testing.TB, name string) []T {
	t.Helper()
	var vectors []T
	for line := range strings.Lines(readFile(t, "testdata/"+name)) {
		var v T
		if err := json.Unmarshal([]byte(line), &v); err != nil {
			t.Fatal(err)
		}
		vectors = append(vectors, v)
	}
	return vectors
}

func blankRecords() map[string]Record {
	return map[string]Record{"request": new(Request), "event": new(Event), "receipt": new(Receipt), "binding": new(Binding), "mark": new(Mark)}
}

func codeOf(err error) Code {
	if err == nil {
		return "VALID"
	}
	return AsRefusal(err).Code
}

func TestFormatRecordVectors(t *testing.T) {
	for _, v := range readVectors[recordVector](t, "records.jsonl") {
		if err := Decode(v.data(), blankRecords()[v.Type]); codeOf(err) != v.Code {
			t.Errorf("%s, %s: got %v, want %s", v.Type, v.Name, err, v.Code)
		}
	}
}

func TestFormatDigestVectors(t *testing.T) {
	covered := map[Label]bool{}
	for _, v := range readVectors[digestVector](t, "digests.jsonl") {
		covered[v.Label] = true
		got := []Digest{Sum(v.Label, v.Parts...), Digest(fmt.Sprintf("%x", sha256.Sum256(v.Preimage)))}
		if v.Stream != nil {
			digest, _ := SumStream(v.Label, bytes.NewReader(v.Stream))
			got = append(got, digest)
		}
		if slices.ContainsFunc(got, func(d Digest) bool { return d != v.SHA256 }) {
			t.Errorf("%s: got %s, want %s", v.Label, got, v.SHA256)
		}
	}
	for _, match := range regexp.MustCompile(`Label = "(.*)"`).FindAllStringSubmatch(readFile(t, "digest.go"), -1) {
		if !covered[Label(match[1])] {
			t.Errorf("%s has no vector", match[1])
		}
	}
}

func TestFormatRecordLimit(t *testing.T) {
	note := Event{
		Schema: EventSchema, Session: "0123456789abcdef-01234567", Seq: 1, Prev: SHA1.Blob(nil).ID,
		Type: Note, State: Active, At: "2026-01-02T03:04:05.000Z", Data: EventData{Text: "x"},
	}
	small, _ := Encode(&note)
	note.Data.Text += strings.Repeat("x", MaxRecord-len(small))
	largest, err := Encode(&note)
	if err = cmp.Or(err, Decode(largest, new(Event))); err != nil || len(largest) != MaxRecord {
		t.Fatalf("a record of %d bytes: %v", len(largest), err)
	}
	note.Data.Text += "x"
	_, written := Encode(&note)
	read := Decode(bytes.Replace(largest, []byte("xx"), []byte("xxx"), 1), new(Event))
	if codeOf(written) != LimitExceeded || codeOf(read) != LimitExceeded {
		t.Errorf("one byte more: writing gives %v, and reading %v", written, read)
	}
}
