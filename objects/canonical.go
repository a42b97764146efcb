package objects

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json"
)

// A Schema names a record's type and format version.
type Schema string

// The schemas of format version 1.
const (
	RequestSchema Schema = "pncc.request/1"
	EventSchema   Schema = "pncc.event/1"
	ReceiptSchema Schema = "pncc.receipt/1"
	BindingSchema Schema = "pncc.binding/1"
	MarkSchema    Schema = "pncc.mark/1"
)

// A Record is a *Request, *Event, *Receipt, *Binding or *Mark.
type Record interface {
	schema() Schema
	// fault names the first field that is missing or malformed, if any.
	fault() string
}

// Encode returns the canonical form of r, which must be valid.
func Encode(r Record) ([]byte, error) {
	if field := r.fault(); field != "" {
		return nil, Refuse(RecordInvalid, "%s has no valid %s", r.schema(), field)
	}
	data, err := json.Marshal(r)
	if err != nil {
		return nil, Refuse(RecordInvalid, "%s cannot be encoded: %v", r.schema(), err)
	}
	return data, checkSize(r, data)
}

// Decode fills r from data, and refuses anything but the one encoding that
// Encode gives for a valid record.
func Decode(data []byte, r Record) error {
	if err := checkSize(r, data); err != nil {
		return err
	}
	err := decodeExactly(data, r)
	if err == nil {
		return nil
	}
	// A later version may have any shape, so its version outranks its faults.
	var header struct {
		Schema Schema `json:"schema"`
	}
	if json.Unmarshal(data, &header) == nil && header.Schema.laterThan(r.schema()) {
		return Refuse(FormatTooNew, "the record is %s, and this version reads %s", header.Schema, r.schema()).
			Then("upgrade git-pncc")
	}
	return err
}

func decodeExactly(data []byte, r Record) error {
	if err := json.Unmarshal(data, r, json.RejectUnknownMembers(true)); err != nil {
		return Refuse(RecordInvalid, "not a %s record: %v", r.schema(), err)
	}
	canonical, err := Encode(r)
	if err == nil && !bytes.Equal(canonical, data) {
		return Refuse(RecordInvalid, "%s is not in canonical form", r.schema())
	}
	return err
}

func checkSize(r Record, data []byte) error {
	if len(data) > MaxRecord {
		return Refuse(LimitExceeded, "%s has %d bytes, and the limit of a record is 1 MiB", r.schema(), len(data)).
			Then("give fewer or shorter values")
	}
	return nil
}

func (s Schema) laterThan(known Schema) bool {
	version, ok := strings.CutPrefix(string(s), strings.TrimSuffix(string(known), "1"))
	// As text, "1" is the least number without a leading zero.
	return ok && version > "1" && len(version) <= 9 && strings.Trim(version, "0123456789") == ""
}

// A rule is one field's name and whether the field is well-formed.
type rule struct {
	field string
	holds bool
}

func firstFault(rules ...rule) string {
	for _, r := range rules {
		if !r.holds {
			return r.field
		}
	}
	return ""
}
