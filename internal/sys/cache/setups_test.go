package cache_test

import (
	"context"
	"errors"
	"testing"

	"example.com/git-pncc/internal/sys/cache"
	"example.com/git-pncc/objects"
)

func TestASetupRunsAloneUntilItHasSucceeded(t *testing.T) {
	dir, err := cache.Locate(t.TempDir(), "/repo")
	if err != nil {
		t.Fatal(err)
	}
	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	for i, step := range []struct {
		files   objects.ID
		result  error
		isAlone bool
	}{{"one", errors.New("failed"), true}, {"one", nil, true}, {"one", nil, false}, {"two", nil, true}} {
		var other error
		err := dir.FirstAlone(t.Context(), "install", step.files, func() error {
			other = dir.FirstAlone(impatient, "install", step.files, func() error { return nil })
			return step.result
		})
		if !errors.Is(err, step.result) || errors.Is(other, context.Canceled) != step.isAlone {
			t.Errorf("step %d gave %v, and a call beside it %v", i, err, other)
		}
	}
	if removal, err := dir.Remove(func(cache.Slot) error { return nil }); err != nil || removal.Removed != 0 {
		t.Errorf("with no checkout in the cache, Remove gave %+v, %v", removal, err)
	}
}
