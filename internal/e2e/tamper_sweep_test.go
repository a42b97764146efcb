//go:build sweep

package e2e

import "testing"

func TestTamperEveryRecord(t *testing.T) {
	t.Parallel()
	tamperRecords(t, 1)
}

func TestTamperEveryObject(t *testing.T) {
	t.Parallel()
	tamperObjects(t, 1)
}
