//go:build sweep

package e2e

import "testing"

func TestSweepCaptures(t *testing.T) {
	t.Parallel()
	playHistories(t, 20, 50)
}
