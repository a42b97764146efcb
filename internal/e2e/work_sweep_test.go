//go:build sweep

package e2e

import "testing"

func TestSweepOddTrees(t *testing.T) {
	t.Parallel()
	oddTreesLoseNothing(t, 8, 400)
}

func TestSweepOddTreesSideBySide(t *testing.T) {
	t.Parallel()
	tasksLeaveEachOtherAlone(t, 2, 60)
}
