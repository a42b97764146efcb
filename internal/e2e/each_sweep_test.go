//go:build sweep

package e2e

import (
	"strconv"
	"testing"
)

func TestSweepWorkspaces(t *testing.T) {
	t.Parallel()
	for seed := range 10 {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			editWorkspace(t, uint64(seed+2), 25)
		})
	}
}
