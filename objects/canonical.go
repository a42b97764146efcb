package objects

import (
	"bytes"

	"github.com/go-json-experiment/json"
)

// A Record is a *Request, *Event, *Receipt, *Binding or *Mark.
type Record interface {
	// schema is the earliest schema that can hold the record's values.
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
		return nil, Refuse(RecordInvalid, "%s cannot be encoded: %w", r.schema(), err)
	}
	return data, checkSize(r, data)
}

// Decode fills r from data. It accepts only the exact bytes that Encode gives
// for a valid record.
func Decode(data []byte, r Record) error {
	if err := checkSize(r, data); err != nil {
		return err
	}
	err := decodeExactly(data, r)
	if err == nil {
		return nil
	}
	// A record of a later version may have any shape. So its version is the
	// cause to report, whatever else seems wrong with it.
	var header struct {
		Schema Schema `json:"schema"`
	}
	latest := r.schema().latest()
	if json.Unmarshal(data, &header) == nil && header.Schema.laterThan(latest) {
		return Refuse(FormatTooNew, "the record is %s, and this version reads %s", header.Schema, latest).
			Then("upgrade git-pncc")
	}
	return err
}

func decodeExactly(data []byte, r Record) error {
	if err := json.Unmarshal(data, r, json.RejectUnknownMembers(true)); err != nil {
		return Refuse(RecordInvalid, "not a %s record: %w", r.schema(), err)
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

// A rule has the name of a field, and says whether the field is well-formed.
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
