//go:build sweep

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"example.com/git-pncc/internal/e2e/tamper"
)

func TestSweepEachBombBlocksOnlyItself(t *testing.T) {
	t.Parallel()
	for name, bomb := range bombs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			blocksOnlyItself(t, bomb)
		})
	}
}

// One commit costs no more to send as 256 shards than as one.
func TestSweepOneBombInEveryShard(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		marks int
		code  string
	}{
		"over the limit":  {2000, "LIMIT_EXCEEDED"},
		"under the limit": {500, "RECORD_INVALID"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newBlastSite(t)
			commit := s.plant(s.first, tamper.Bomb{Keys: 1, Marks: c.marks, FileSize: 10, Distinct: true})
			var refspecs []string
			for shard := range 256 {
				refspecs = append(refspecs, fmt.Sprintf("%s:refs/pncc/ledger/%02x", commit, shard))
			}
			push := "git push -q origin " + strings.Join(refspecs, " ")

			s.origin.pncc("hooks", "install", "--server").exits(0)
			s.first.capped(push).exits(1).says(c.code)
			s.origin.pncc("hooks", "uninstall", "--server").exits(0)
			s.first.sh(push)
			s.other.capped("git pncc sync --json").exits(1).says(c.code)
		})
	}
}
