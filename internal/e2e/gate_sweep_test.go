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

func TestSweepForge(t *testing.T) {
	for seed := range uint64(6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { playForge(t, seed, 12, seed%2 == 0) })
	}
}

func TestSweepTags(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { playTags(t, seed, 8) })
	}
}
