package lock

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func TestWhoExcludesWhom(t *testing.T) {
	for _, c := range []struct {
		held, wanted Mode
		blocked      bool
	}{
		{Shared, Shared, false},
		{Shared, Exclusive, true},
		{Exclusive, Shared, true},
		{Exclusive, Exclusive, true},
	} {
		path := filepath.Join(t.TempDir(), "new", "lock")
		first, err := Try(path, c.held)
		if err != nil || first == nil {
			t.Fatalf("a free lock is not taken: %v", err)
		}
		probed := Blocks(path, c.wanted)
		second, err := Try(path, c.wanted)
		if err != nil || probed != c.blocked || (second == nil) != c.blocked {
			t.Errorf("%+v: the probe says %t, and Try gives %v, %v", c, probed, second, err)
		}
		first.Release()
		second.Release()
		if Blocks(path, Exclusive) {
			t.Errorf("%+v: the lock is held after its release", c)
		}
	}
}

// NFS grants an exclusive lock only on a file that is open for writing.
func TestEveryMemberCanOpenALockForWriting(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o077))
	dir := t.TempDir()
	if err := os.Chmod(dir, 0o770); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(dir, "pncc", "lock")
	made, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer made.Release()
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o660 {
		t.Errorf("got %v, %v; want a file that the group may write", info, err)
	}
	probe, err := openExisting(path)
	if err != nil {
		t.Fatal(err)
	}
	defer probe.Close()
	if flags, err := unix.FcntlInt(probe.Fd(), unix.F_GETFL, 0); err != nil || flags&unix.O_ACCMODE != unix.O_RDWR {
		t.Errorf("got the flags %#o, %v; want O_RDWR", flags, err)
	}
}

func TestALockThatCannotBeMadeSaysWhy(t *testing.T) {
	_, err := Try(filepath.Join(os.DevNull, "lock"), Exclusive)
	if !errors.Is(err, ErrUnwritable) || !errors.Is(err, syscall.ENOTDIR) {
		t.Errorf("got %v", err)
	}
}
