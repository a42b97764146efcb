//go:build sweep

package checkout

import "testing"

func TestSweepKeptCheckouts(t *testing.T) { runHistories(t, 2, 40, 60) }
