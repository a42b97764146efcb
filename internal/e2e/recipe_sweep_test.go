//go:build sweep

package e2e

import "testing"

func TestRecipeBatchOfFiftySurvivesKills(t *testing.T) {
	t.Parallel()
	recipeKilledBatch(t, 50, 2)
}
