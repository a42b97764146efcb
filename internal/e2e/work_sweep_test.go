//go:build sweep

package e2e

import "testing"

func TestSweepOddTrees(t *testing.T) {
	t.Parallel()
	oddTreesLoseNothing(t, 8, 400)
}
