package cache

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"time"

	"example.com/git-pncc/internal/sys/lock"
)

func (d Dir) outputsPath(name string) string {
	return filepath.Join(d.outputs(), filepath.Base(name))
}

// SaveOutputs keeps what write gives it under a name, in place of what had that name.
func (d Dir) SaveOutputs(name string, write func(io.Writer) error) error {
	return d.save(outputsName, d.outputsPath(name), write)
}

// OpenOutputs opens what is kept under a name, and notes the use. The caller
// must verify what it reads. The file stays readable if it is evicted.
func (d Dir) OpenOutputs(name string) (*os.File, error) {
	now := time.Now()
	_ = os.Chtimes(d.outputsPath(name), now, now) // Without this, it is only evicted sooner.
	return os.Open(d.outputsPath(name))
}

// LockOutputs waits until no other process is making the outputs of that name.
func (d Dir) LockOutputs(ctx context.Context, name string) (unlock func(), err error) {
	if _, err := d.make(outputsName); err != nil {
		return nil, Unusable(err)
	}
	return waitForLock(ctx, d.outputsPath(name))
}

// waitForLock waits until no other process holds the lock for path.
func waitForLock(ctx context.Context, path string) (unlock func(), err error) {
	for {
		held, err := lock.Try(path+lockSuffix, lock.Exclusive)
		if err != nil {
			return nil, Unusable(err)
		}
		if held != nil {
			return held.Remove, nil
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// lockSuffix is not Git's ".lock": the kernel holds these locks, so one that a crash leaves blocks nobody.
const lockSuffix = ".flock"
