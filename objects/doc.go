// Package objects defines what git pncc stores: the records, their one valid
// encoding, their limits and digests, and the Git objects that hold them.
//
// It does no I/O and imports no other package of this module.
//
// The fields of every record are declared in the order that RFC 8785 sorts
// their names, so marshalling a record gives its canonical form directly.
package objects
