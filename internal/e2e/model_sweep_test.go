//go:build sweep

package e2e

import (
	"cmp"
	"os"
	"strconv"
	"sync"
	"testing"
)

// TestSweepHistories plays $PNCC_TEST_OPERATIONS operations, a hundred for each
// seed. A subtest's name is its seed.
func TestSweepHistories(t *testing.T) {
	t.Parallel()
	const length = 100
	operations, err := strconv.Atoi(cmp.Or(os.Getenv("PNCC_TEST_OPERATIONS"), "10000"))
	if err != nil {
		t.Fatal(err)
	}
	var mu sync.Mutex
	total := map[string]int{}
	t.Cleanup(func() { t.Logf("the histories had: %v", total) })
	for seed := 1; (seed-1)*length < operations; seed++ {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			tally := modelCheck(t, seed, length)
			mu.Lock()
			defer mu.Unlock()
			for what, n := range tally {
				total[what] += n
			}
		})
	}
}
