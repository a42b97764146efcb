package objects

import "strings"

// A Schema names a record's type and format version.
type Schema string

// The schemas of format 1.
const (
	RequestSchema Schema = "pncc.request/1"
	EventSchema   Schema = "pncc.event/1"
	ReceiptSchema Schema = "pncc.receipt/1"
	BindingSchema Schema = "pncc.binding/1"
	MarkSchema    Schema = "pncc.mark/1"
)

// The schemas of format 2. A binding is the same in every format.
const (
	RequestSchema2 Schema = "pncc.request/2"
	EventSchema2   Schema = "pncc.event/2"
	ReceiptSchema2 Schema = "pncc.receipt/2"
	MarkSchema2    Schema = "pncc.mark/2"
)

// The schemas of format 3. The other records are the same as in format 2.
const (
	RequestSchema3 Schema = "pncc.request/3"
	EventSchema3   Schema = "pncc.event/3"
	MarkSchema3    Schema = "pncc.mark/3"
)

// SchemaOf returns the schema that r must have, given its other fields. That is
// the earliest schema that can hold them, so an older release reads all that it
// is able to understand.
func SchemaOf(r Record) Schema { return r.schema() }

// latest returns the newest schema of the same type that this release reads.
func (s Schema) latest() Schema {
	recordType, _, _ := strings.Cut(string(s), "/")
	for _, newest := range []Schema{RequestSchema3, EventSchema3, ReceiptSchema2, MarkSchema3} {
		if strings.HasPrefix(string(newest), recordType+"/") {
			return newest
		}
	}
	return s
}

// laterThan reports whether s is a later version of the same type of record.
func (s Schema) laterThan(known Schema) bool {
	recordType, version, _ := strings.Cut(string(s), "/")
	knownType, knownVersion, _ := strings.Cut(string(known), "/")
	isNumber := version != "" && version[0] != '0' && len(version) <= 9 && strings.Trim(version, "0123456789") == ""
	// The known version has one digit, so a longer number is a greater one.
	return recordType == knownType && isNumber && (len(version) > 1 || version > knownVersion)
}
