//go:build sweep

package e2e

import "testing"

func TestSweepBatchOfFiftyOnOneMachine(t *testing.T) {
	t.Parallel()
	killedBatch{tasks: 50, clones: 1, seed: 2}.run(t)
}

func TestSweepBatchOfFiftyOnThreeClones(t *testing.T) {
	t.Parallel()
	killedBatch{tasks: 50, clones: 3, seed: 3}.run(t)
}
