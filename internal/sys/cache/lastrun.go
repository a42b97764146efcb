package cache

import (
	"io"
	"os"
)

// lastRunPath is among the outputs, so that the note is evicted and forgotten as they are.
func (d Dir) lastRunPath(check string) string { return d.outputsPath("last-run-" + hash(check)) }

// LastRun returns the note of what a check last ran on, or nil.
func (d Dir) LastRun(check string) []byte {
	note, _ := os.ReadFile(d.lastRunPath(check))
	return note
}

// SaveLastRun replaces that note by what write gives it.
func (d Dir) SaveLastRun(check string, write func(io.Writer) error) error {
	return d.save(outputsName, d.lastRunPath(check), write)
}
