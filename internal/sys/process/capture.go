package process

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
