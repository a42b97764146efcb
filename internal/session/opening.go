package session

import "sync"

// An Opening is the write of a session's first events. It waits for the disk, so work
// that is nearly ready may begin it early. A nil Opening is one that is long past.
type Opening struct {
	write   func() error
	isBegun bool
}

// NewOpening returns an opening that calls write once at most.
func NewOpening(write func() error) *Opening { return &Opening{write: sync.OnceValue(write)} }

// Begin starts the write, and does not wait for it.
func (o *Opening) Begin() {
	if o != nil && !o.isBegun {
		o.isBegun = true
		go o.Settle()
	}
}

// Settle waits for a write that has begun. Finish says how it has ended.
func (o *Opening) Settle() {
	if o != nil && o.isBegun {
		_ = o.write()
	}
}

// Finish returns once the opening is durable, or has failed.
func (o *Opening) Finish() error { return o.write() }
