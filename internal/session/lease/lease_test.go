package lease

import (
	"errors"
	"reflect"
	"testing"
	"time"

	"example.com/git-pncc/internal/e2e/gittest"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/lock"
	"example.com/git-pncc/objects"
)

const someSession objects.SessionID = "0123456789abcdef-01234567"

func TestOnlyReadersShareATree(t *testing.T) {
	repo := &git.Repo{GitDir: t.TempDir(), CommonDir: t.TempDir()}
	for _, c := range []struct {
		first, second lock.Mode
		held          bool
	}{
		{lock.Shared, lock.Shared, false},
		{lock.Shared, lock.Exclusive, true},
		{lock.Exclusive, lock.Shared, true},
		{lock.Exclusive, lock.Exclusive, true},
	} {
		first, second := In(repo).NewLease(), In(repo).NewLease()
		gittest.Must(t, first.LockTree(repo, c.first))
		if _, held := errors.AsType[*Held](second.LockTree(repo, c.second)); held != c.held {
			t.Errorf("%+v: held is %v", c, held)
		}
		first.Release()
		second.Release()
	}
}

func TestASiteOutlivesItsHold(t *testing.T) {
	registry := Registry{t.TempDir()}
	hold, err := registry.Acquire(someSession)
	gittest.Must(t, err)
	gittest.Must(t, hold.Write(Site{Message: "a first message, which is longer than all that replaces it"}))
	site := Site{Top: "/a", Work: Work{Paths: []string{"b"}}}
	gittest.Must(t, hold.Write(site))
	if !registry.Live(someSession) || !registry.Owned(someSession) {
		t.Error("a held session is not live")
	}
	hold.Release()
	if got := registry.Site(someSession); registry.Live(someSession) || !reflect.DeepEqual(got, site) {
		t.Errorf("after its release the session is live, or its site is %+v", got)
	}
}

func TestASiteKnowsItsTreeInAMovedRepository(t *testing.T) {
	site := Site{CommonDir: "/old/.git", GitDir: "/old/.git/worktrees/a"}
	for gitDir, want := range map[string]bool{"/new/.git/worktrees/a": true, "/new/.git/worktrees/b": false, "/new/.git": false} {
		if got := site.IsIn(&git.Repo{CommonDir: "/new/.git", GitDir: gitDir}); got != want {
			t.Errorf("IsIn(%s) = %v", gitDir, got)
		}
	}
}

func TestAWaiterGetsAKeyOnlyOnceItIsFree(t *testing.T) {
	registry := Registry{t.TempDir()}
	holder := registry.NewLease()
	gittest.Must(t, holder.LockKey("key"))
	impatient := Waiter{Registry: registry, Wait: Wait{Timeout: time.Millisecond}}
	err := impatient.With(t.Context(), func(l *Lease) error { return l.LockKey("key") })
	if !errors.Is(err, objects.LeaseHeld) {
		t.Fatalf("want LEASE_HELD, got %v", err)
	}
	tries := 0
	gittest.Must(t, Waiter{Registry: registry}.With(t.Context(), func(l *Lease) error {
		tries++
		if tries == 1 {
			defer holder.Release()
		}
		return l.LockKey("key")
	}))
	if tries != 2 {
		t.Errorf("it took %d tries, want 2", tries)
	}
}
