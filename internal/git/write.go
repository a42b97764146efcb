package git

import (
	"errors"
	"path/filepath"

	"example.com/git-pncc/internal/sys/crash"
	"example.com/git-pncc/objects"
)

// A Writer stores batches of objects, each with one "git unpack-objects".
type Writer struct {
	// Ahead says that more batches will follow. The process for the next one then
	// starts while Git is still waiting for the disk.
	Ahead bool

	repo  *Repo
	ready *process
}

// NewWriter returns a writer of r's objects.
func (r *Repo) NewWriter() *Writer { return &Writer{repo: r} }

func (w *Writer) start() (*process, error) {
	return w.repo.asUser("unpack-objects", "-q").durable().start()
}

// Start starts the process ahead of the next batch.
func (w *Writer) Start() {
	if w.ready == nil {
		w.ready, _ = w.start() // If this fails, that batch starts its own.
	}
}

// Write stores a batch and makes it durable. It reads the objects back, since Git reports
// success without repairing a damaged file that has an object's name. Git also loses an
// object in silence if "git gc" removes its empty folder just then, so Write tries again.
func (w *Writer) Write(batch []objects.Object) (err error) {
	const tries = 3
	for range tries {
		if err = w.writeOnce(batch); !errors.Is(err, objects.ObjectCorrupt) {
			break
		}
	}
	return err
}

func (w *Writer) writeOnce(batch []objects.Object) error {
	err := w.unpack(batch)
	if stoppedBySignal(err) {
		w.Close() // The same signal may have reached the process for the next batch.
		err = w.unpack(batch)
	}
	if err != nil {
		return writeFailed("Git could not write objects", err)
	}
	r := w.repo
	wants := make([]Want, len(batch))
	dirs := []string{r.objectDir}
	for i, object := range batch {
		wants[i] = Want{Name: string(object.ID), Limit: len(object.Data), known: &batch[i]}
		dirs = append(dirs, filepath.Dir(r.loosePath(object.ID)))
	}
	synced := make(chan error, 1)
	go func() { synced <- Sync(dirs...) }()
	got := r.Objects.ReadAll(wants)
	if err := <-synced; err != nil {
		return err
	}
	for i, g := range got {
		if g.Err != nil {
			return objects.Refuse(objects.ObjectCorrupt,
				"object %s cannot be read back after writing it", wants[i].Name).
				Then("let any git gc --prune=now finish, remove %q if it is there, and try again",
					r.loosePath(batch[i].ID))
		}
	}
	return nil
}

func (w *Writer) unpack(batch []objects.Object) (err error) {
	if w.ready == nil {
		if w.ready, err = w.start(); err != nil {
			return err
		}
	}
	current := w.ready
	w.ready = nil
	writePack(current.in, w.repo.Format, batch)
	if w.Ahead {
		w.Start()
	}
	defer crash.Point()
	return current.finish()
}

// Close ends a process that was started for a batch that never came.
func (w *Writer) Close() {
	_ = w.ready.finish()
	w.ready = nil
}

// PIDs lists the process that w keeps ready, if any.
func (w *Writer) PIDs() []int { return w.ready.pids() }

func (r *Repo) loosePath(id objects.ID) string {
	return filepath.Join(r.objectDir, string(id[:2]), string(id[2:]))
}

// writeFailed describes a write that could not be made, with what Git said in err.
func writeFailed(what string, err error) *objects.Refusal {
	return objects.Refuse(objects.WriteFailed, "%s", what).With(said(err)).Because(err).
		Then("make sure that the repository is writable, has free space and has no hook that forbids this; " +
			"then try again")
}

// fileFailed is writeFailed for an error of the file system, which is part of the message.
func fileFailed(what string, err error) *objects.Refusal {
	return writeFailed(what+": "+err.Error(), nil).Because(err)
}
