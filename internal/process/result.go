package process

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"github.com/go-json-experiment/json"

	"example.com/git-pncc/objects"
)

// A ResultFile is the path of a file in which a command may name its failure.
type ResultFile string

const maxResult = 64 << 10

// ResultFileOf returns a session's result file. It is outside the repository,
// and its name follows from the session's, so it can be found again after a crash.
func ResultFileOf(session objects.SessionID) ResultFile {
	dir, _ := filepath.Abs(os.TempDir()) // The command may change its directory.
	return ResultFile(filepath.Join(dir, "pncc-result-"+string(session)))
}

// Create makes the file, empty and private.
func (f ResultFile) Create() error {
	file, err := os.OpenFile(string(f), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return noTemporaryFile(err)
	}
	return file.Close()
}

// Remove deletes the file.
func (f ResultFile) Remove() { _ = os.RemoveAll(string(f)) }

// Read returns the failure that the command named, if it wrote anything. The
// error does not repeat what it wrote. It removes the file, because a TMPDIR in
// the work tree would bring it into the checkpoint.
func (f ResultFile) Read() (*objects.Failure, error) {
	defer f.Remove()
	// The command may have put anything there, a FIFO too.
	file, err := os.OpenFile(string(f), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxResult))
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff")))
	if len(data) == 0 {
		return nil, err
	}
	var failure objects.Failure
	if json.Unmarshal(data, &failure) != nil || !failure.Code.Valid() {
		return nil, errors.New(`it must hold {"code": "MY_CODE", "retryable": true}, with a code spelt [A-Z][A-Z0-9_]{0,63}`)
	}
	return &failure, nil
}
