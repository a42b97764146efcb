// Package objects defines what git pncc stores: the records, their one valid
// encoding, their limits and digests, and the Git objects that hold them.
//
// Later releases keep the records ([Request], [Event], [Receipt], [Binding] and
// [Mark]) with the types of their fields, [Decode], [Refusal] and each [Code].
// The other names are exported for git pncc's own packages, and may change.
//
// It does no I/O and imports no other package of this module.
//
// The fields of every record are declared in the order that RFC 8785 sorts
// their names, so marshalling a record gives its canonical form directly.
package objects
