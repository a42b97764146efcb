//go:build sweep

package e2e

import (
	"strconv"
	"testing"
)

func TestSweepCheckHistories(t *testing.T) {
	t.Parallel()
	for seed := range 10 {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			checkHistory(t, uint64(seed+2), 150)
		})
	}
}

func TestSweepCheckAmongHostileSurroundings(t *testing.T) {
	t.Parallel()
	for seed := range 10 {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			checkAmongHostileSurroundings(t, uint64(seed+2), 60)
		})
	}
}
