package cache

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"example.com/git-pncc/objects"
)

const session objects.SessionID = "0123456789abcdef-01234567"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func exists(path string) bool { return !modified(path).IsZero() }

func writeLog(t *testing.T, d Dir, text string) {
	log := must(d.CreateLog(session))
	must(log.Write([]byte(text)))
	if err := log.Close(); err != nil {
		t.Fatal(err)
	}
}

func TestLocate(t *testing.T) {
	t.Setenv("HOME", "/home/a")
	if got := must(Locate("~/c", "/r")).Path(); filepath.Dir(got) != "/home/a/c" {
		t.Errorf("got %s", got)
	}
	if _, err := Locate("c", "/r"); !errors.Is(err, objects.BadUsage) {
		t.Errorf("a relative path gave %v", err)
	}
	_, err := must(Locate(os.DevNull, "/r")).Take(nil, "a")
	if !errors.Is(err, objects.WriteFailed) {
		t.Errorf("a cache that cannot be written gave %v", err)
	}
}

func TestLogKeepsTheEnd(t *testing.T) {
	d := must(Locate(t.TempDir(), "/r"))
	log := must(d.CreateLog(session))
	var all []byte
	for i, size := range []int{5, maxLog - 1, maxLog - 7, 9, maxLog + 3, 1000} {
		part := bytes.Repeat(fmt.Appendf(nil, "%d-line\n", i), size/7+1)[:size]
		all = append(all, part...)
		must(log.Write(part))
		if info := must(os.Stat(d.logPath(session))); info.Size() > 2*maxLog || info.Mode() != 0o600 {
			t.Fatalf("the log has %d bytes and mode %v", info.Size(), info.Mode())
		}
	}
	if err := log.Close(); err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(must(os.ReadFile(d.logPath(session))), all[len(all)-maxLog:]) {
		t.Error("the log is not the end of the output")
	}
}

func TestLogThatFailsIsRemoved(t *testing.T) {
	d := must(Locate(t.TempDir(), "/r"))
	log := must(d.CreateLog(session))
	_ = log.file.Close()
	must(log.Write([]byte("lost")))
	if log.Close() == nil {
		t.Error("Close hid the failure")
	}
	if _, err := d.OpenLog(session); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestTail(t *testing.T) {
	d := must(Locate(t.TempDir(), "/r"))
	for log, want := range map[string]string{"": "", "a\nb\n": "a\nb\n", "a\nb\nc": "b\nc", "a\n\n\n": "\n\n", "0123456789": "23456789"} {
		writeLog(t, d, log)
		got, more, err := d.Tail(session, 2, 8)
		if string(got) != want || more != (want != log) || err != nil {
			t.Errorf("the tail of %q is %q, %v, %v", log, got, more, err)
		}
	}
	all := func(objects.SessionID, time.Time) bool { return true }
	for _, want := range []int{1, 0} {
		if removed, err := d.RemoveLogs(all); err != nil || removed != want || exists(d.logPath(session)) {
			t.Errorf("removed %d logs, want %d: %v", removed, want, err)
		}
	}
}

func TestTakePrefersTheLastSlot(t *testing.T) {
	d := must(Locate(t.TempDir(), "/r"))
	pool := []string{"npm ci"}
	a := must(d.Take(pool, "a"))
	b := must(d.Take(pool, "b"))
	if a.Path == b.Path {
		t.Fatal("two users hold one slot")
	}
	a.Release()
	b.Release()
	for user, want := range map[string]string{"a": a.Path, "b": b.Path, "c": min(a.Path, b.Path)} {
		got := must(d.Take(pool, user))
		got.Release()
		if got.Path != want {
			t.Errorf("%s got %s, not %s", user, got.Path, want)
		}
	}
	other := must(d.Take([]string{"npm", "ci"}, "a"))
	defer other.Release()
	if other.Path == a.Path || other.Path == b.Path {
		t.Error("two pools share a slot")
	}
}

func TestTidy(t *testing.T) {
	root := t.TempDir()
	live := must(Locate(root, t.TempDir()))
	gone := must(Locate(root, filepath.Join(root, "gone")))
	busy := must(live.Take(nil, "a"))
	idle := must(live.Take(nil, "b"))
	idle.Release()
	must(gone.Take(nil, "a")).Release()
	writeLog(t, live, "text")
	writeLog(t, gone, "text")
	foreign := Dir{filepath.Join(root, hash("foreign")), "/absent"}
	must(foreign.make(logsName))

	for _, step := range []struct {
		days      int
		log, idle bool
	}{{13, true, true}, {15, false, true}, {29, false, true}, {31, false, false}} {
		live.Tidy(time.Now().Add(time.Duration(step.days)*day), nothingToRescue)
		if exists(live.logPath(session)) != step.log || exists(idle.Path) != step.idle {
			t.Errorf("after %d days the wrong things are left", step.days)
		}
		if exists(gone.path) || !busy.Exists() || !exists(foreign.path) {
			t.Errorf("after %d days the wrong folders are left", step.days)
		}
	}
	if got := must(live.Remove(nothingToRescue)); got != (Removal{InUse: 1}) || !busy.Exists() {
		t.Errorf("beside a slot in use, Remove gave %+v", got)
	}
	busy.Release()
	if got := must(live.Remove(nothingToRescue)); got != (Removal{Removed: 1}) || exists(live.path) {
		t.Errorf("Remove gave %+v", got)
	}
}

func nothingToRescue(Slot) error { return nil }

func TestSlotWhoseLockWasDeletedIsNeverTakenAgain(t *testing.T) {
	d := must(Locate(t.TempDir(), "/r"))
	busy := must(d.Take(nil, "a"))
	defer busy.Release()
	if err := os.Remove(filepath.Join(busy.Path, lockName)); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		next := must(d.Take(nil, "a"))
		next.Release()
		if next.Path == busy.Path {
			t.Fatal("two users share a slot")
		}
	}
}

func TestTrimRemovesWhatWasUsedLeastRecently(t *testing.T) {
	const megabyte = 1 << 20
	root := t.TempDir()
	ours, theirs := must(Locate(root, "/ours")), must(Locate(root, "/theirs"))
	now := time.Now()
	usedAgo := func(path string, hours int) {
		if err := touch(path, now.Add(-time.Duration(hours)*time.Hour)); err != nil {
			t.Fatal(err)
		}
	}
	fill := func(d Dir, pool string, hours int) Slot {
		slot := must(d.Take([]string{pool}, "a"))
		must(0, os.WriteFile(filepath.Join(slot.Path, "file"), make([]byte, megabyte), 0o600))
		usedAgo(filepath.Join(slot.Path, lockName), hours)
		return slot
	}
	busy, edited := fill(ours, "busy", 9), fill(ours, "edited", 8)
	oldest, newer, current := fill(theirs, "oldest", 7), fill(ours, "newer", 5), fill(ours, "current", 0)
	defer busy.Release()
	for _, slot := range []Slot{edited, oldest, newer, current} {
		slot.Lock.Release()
	}
	must(0, ours.SaveOutputs("built", func(w io.Writer) error { _, err := w.Write(make([]byte, megabyte)); return err }))
	usedAgo(ours.outputsPath("built"), 6)
	rescue := func(slot Slot) error {
		if slot.Path == edited.Path {
			return errors.New("the disk is full")
		}
		return nil
	}
	all := []string{busy.Path, edited.Path, current.Path, newer.Path, ours.outputsPath("built"), oldest.Path}
	for _, step := range []struct{ megabytes, left int }{{6, 6}, {5, 5}, {4, 4}, {0, 3}} {
		ours.Trim(Bytes(step.megabytes*megabyte+megabyte/2), now.Add(-time.Minute), rescue)
		for i, path := range all {
			if exists(path) != (i < step.left) {
				t.Fatalf("under a limit of %d MB, item %d is there: %v", step.megabytes, i, exists(path))
			}
		}
		if got := int(ours.Size() / megabyte); got != step.left {
			t.Errorf("the size is %d MB, not %d", got, step.left)
		}
	}
}
