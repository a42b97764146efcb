//go:build sweep

package script

import "testing"

func TestSweepScripts(t *testing.T) { tryScripts(t, 10_000) }
