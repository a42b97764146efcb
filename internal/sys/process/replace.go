package process

import "bytes"

// A Replacement has a command's output show New wherever it has Old. The zero one changes nothing.
type Replacement struct{ Old, New string }

// A replacer applies a Replacement to a stream, however that is cut into pieces.
type replacer struct {
	Replacement
	// held is the end of the stream so far, if Old starts with it.
	held []byte
}

// next takes a piece of the stream, and returns what can be passed on.
func (r *replacer) next(piece []byte, isLast bool) []byte {
	if r.Old == "" {
		return piece
	}
	if len(r.held) > 0 {
		piece = append(r.held, piece...)
	}
	old := []byte(r.Old)
	var replaced []byte
	for at := bytes.Index(piece, old); at >= 0; at = bytes.Index(piece, old) {
		replaced = append(append(replaced, piece[:at]...), r.New...)
		piece = piece[at+len(old):]
	}
	ready := max(0, len(piece)-len(old))
	for ready < len(piece) && (isLast || !bytes.HasPrefix(old, piece[ready:])) {
		ready++
	}
	r.held = bytes.Clone(piece[ready:])
	if replaced == nil {
		return piece[:ready]
	}
	return append(replaced, piece[:ready]...)
}
