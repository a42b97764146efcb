package process

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"example.com/git-pncc/objects"
)

// A StdinMode says what to do with our standard input.
type StdinMode string

// The modes of --stdin.
const (
	StdinAuto StdinMode = "auto" // read it, unless it falls silent
	StdinWait StdinMode = "wait" // read it, however long that takes
	StdinNone StdinMode = "none" // leave it alone, and give the command none
)

const idleLimit = 5 * time.Second

// ReadStdin reads our standard input whole, and returns a file that gives the
// command the same bytes. The file has no name, and is nil if there is no input.
// A terminal is passed on as it is. Neither a terminal nor an empty input has a
// digest, so a retry from a terminal matches a first run that had no input.
func ReadStdin(ctx context.Context, stdin *os.File, mode StdinMode) (*os.File, objects.Digest, error) {
	if mode == StdinNone {
		return nil, "", nil
	}
	if term.IsTerminal(int(stdin.Fd())) {
		return stdin, "", nil
	}
	info, err := stdin.Stat()
	if err != nil {
		return nil, "", err
	}
	at, _ := stdin.Seek(0, io.SeekCurrent) // Only a regular file has a position.
	if info.Mode().IsRegular() && info.Size()-at > objects.MaxStdin {
		return nil, "", stdinTooLarge()
	}
	var spool spool
	mayBlock := info.Mode()&(os.ModeNamedPipe|os.ModeSocket) != 0
	source := waitingReader{ctx: ctx, file: stdin, mode: mode, mayBlock: mayBlock}
	digest, err := objects.SumStream(objects.LabelStdin, io.TeeReader(source, &spool))
	if err != nil || spool.file == nil {
		_ = spool.file.Close()
		return nil, "", err
	}
	_, err = spool.file.Seek(0, io.SeekStart)
	return spool.file, digest, err
}

func stdinTooLarge() error {
	return objects.Refuse(objects.LimitExceeded, "standard input is larger than 1 GiB").
		Then("give the command a file, and name it with --input")
}

// A waitingReader waits for input until a signal comes or the pipe falls silent.
type waitingReader struct {
	ctx      context.Context
	file     *os.File
	mode     StdinMode
	mayBlock bool
}

func (r waitingReader) Read(p []byte) (int, error) {
	for start := time.Now(); r.ctx.Err() == nil; {
		if r.ready() {
			n, err := r.file.Read(p)
			if err != nil && !errors.Is(err, io.EOF) {
				err = objects.Refuse(objects.InputUnreadable, "standard input cannot be read: %w", err).
					Then("add --stdin none")
			}
			return n, err
		}
		if r.mode != StdinWait && time.Since(start) > idleLimit {
			return 0, objects.Refuse(objects.StdinIdle,
				"standard input is a pipe that has been silent for %v", idleLimit).
				Then("add --stdin none if the command needs no input, or --stdin wait if more is coming")
		}
	}
	return 0, context.Cause(r.ctx)
}

func (r waitingReader) ready() bool {
	if !r.mayBlock {
		return true
	}
	n, _ := unix.Poll([]unix.PollFd{{Fd: int32(r.file.Fd()), Events: unix.POLLIN}}, 100)
	return n > 0
}

// A spool is a temporary file, made on the first write.
type spool struct {
	file *os.File
	size int
}

func (s *spool) Write(p []byte) (n int, err error) {
	s.size += len(p)
	if s.size > objects.MaxStdin {
		return 0, stdinTooLarge()
	}
	if s.file == nil {
		if s.file, err = TempFile(); err != nil {
			return 0, err
		}
	}
	if n, err = s.file.Write(p); err != nil {
		return n, noTemporaryFile(err)
	}
	return n, nil
}

// TempFile returns an empty file without a name, which goes when it is closed.
func TempFile() (*os.File, error) {
	file, err := os.CreateTemp("", "pncc-")
	if err != nil {
		return nil, noTemporaryFile(err)
	}
	if err := os.Remove(file.Name()); err != nil {
		_ = file.Close()
		return nil, noTemporaryFile(err)
	}
	return file, nil
}

// ReadEnd returns the last bytes of a file, at most size of them.
func ReadEnd(file *os.File, size int64) ([]byte, error) {
	length, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.NewSectionReader(file, max(0, length-size), size))
}

func noTemporaryFile(err error) error {
	return objects.Refuse(objects.WriteFailed, "a temporary file cannot be written: %w", err).
		Then("set TMPDIR to a writable directory with free space")
}
