//go:build sweep

package e2e

import (
	"fmt"
	"testing"
)

func TestSweepGate(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { playGate(t, seed, 15) })
	}
}
