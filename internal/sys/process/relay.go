package process

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	relayBuffer = 1 << 20
	// linger is how long we wait, after the command has ended, for a background
	// child of it to let go of the pipe.
	linger = 250 * time.Millisecond
)

// A relay passes one of the command's streams on, and shows it to a watcher.
type relay struct {
	// child is the file that the command writes to.
	child *os.File
	pipe  *os.File
	whole chan bool
	// watcher is nil once finish has given up, and mu guards it.
	mu      sync.Mutex
	watcher io.Writer
}

// newRelay returns a relay to destination. If there is nothing to watch or to
// replace, the command writes to the destination directly.
func newRelay(destination *os.File, watcher io.Writer, replace Replacement) (*relay, error) {
	if watcher == nil && replace.Old == "" {
		return &relay{child: destination}, nil
	}
	pipe, child, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	widen(child)
	r := &relay{child: child, pipe: pipe, whole: make(chan bool, 1), watcher: watcher}
	go func() {
		// Closing gives the command SIGPIPE, as it would get without us.
		defer pipe.Close()
		r.whole <- r.copy(destination, &replacer{Replacement: replace})
	}()
	return r, nil
}

func (r *relay) copy(to io.Writer, replacer *replacer) (whole bool) {
	buffer := make([]byte, relayBuffer)
	for {
		n, err := r.pipe.Read(buffer)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			// What the command wrote before it ended is at most a pipe's worth.
			n = r.readWithoutWaiting(buffer)
		}
		ready := replacer.next(buffer[:n], err != nil)
		r.show(ready)
		if _, writeErr := to.Write(ready); writeErr != nil && len(ready) > 0 {
			return false
		}
		if err != nil {
			return true
		}
	}
}

func (r *relay) show(p []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.watcher != nil {
		_, _ = r.watcher.Write(p) // A watcher's failure must not stop the stream.
	}
}

func (r *relay) readWithoutWaiting(buffer []byte) (n int) {
	if raw, err := r.pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { n, _ = unix.Read(int(fd), buffer) })
	}
	return max(n, 0)
}

// finish waits for the rest of the stream until ctx ends, and reports whether
// all of it passed. The watcher sees nothing afterwards.
func (r *relay) finish(ctx context.Context) (whole bool) {
	if r.pipe == nil {
		return true
	}
	_ = r.child.Close()
	_ = r.pipe.SetReadDeadline(time.Now().Add(linger))
	select {
	case whole = <-r.whole:
	case <-ctx.Done():
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.watcher = nil
	return whole
}
