package process

import "sync"

// A Capture keeps what is written to it, or nothing once that exceeds its limit.
type Capture struct{ data []byte }

// NewCapture reserves the whole limit at once. Pages that are never written
// cost no memory, where a growing buffer would need the limit several times.
func NewCapture(limit int) *Capture { return &Capture{make([]byte, 0, limit)} }

func (c *Capture) Write(p []byte) (int, error) {
	if len(p) > cap(c.data)-len(c.data) {
		c.data = nil
	} else {
		c.data = append(c.data, p...)
	}
	return len(p), nil
}

// Bytes returns all that was written, or nil if it was too much.
func (c *Capture) Bytes() []byte { return c.data }

// A Tail keeps the end of what is written to it: at least the last tailSize bytes.
// It is safe for concurrent use.
type Tail struct {
	mu   sync.Mutex
	data []byte
}

const tailSize = 256 << 10

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, p[max(0, len(p)-tailSize):]...)
	if len(t.data) > 2*tailSize {
		t.data = append(t.data[:0], t.data[len(t.data)-tailSize:]...)
	}
	return len(p), nil
}

// Bytes returns what is kept, once nothing writes any more.
func (t *Tail) Bytes() []byte { return t.data }
