package objects_test

import (
	"maps"
	"testing"

	"example.com/git-pncc/objects"
)

func TestALineRangeHasEachLinesDigestWhateverItsEnding(t *testing.T) {
	// This is the start of the vector for pncc.line/1 in docs/format.md.
	const want objects.LineDigest = "d36cc765915b"
	r := objects.NewLineRange(7, [][]byte{[]byte("package main\r\n"), []byte("package main\n"), []byte("package main")})
	got := maps.Collect(r.LineDigests())
	if r.Last != 9 || !maps.Equal(got, map[int]objects.LineDigest{7: want, 8: want, 9: want}) {
		t.Errorf("%+v has the lines %v", r, got)
	}
}

func TestASumOfUsageStillFitsInARecord(t *testing.T) {
	most := &objects.Usage{InputTokens: objects.MaxInteger, CachedTokens: 1, OutputTokens: 2, CostMicroUSD: 3}
	if got := *most.Plus(most); got != (objects.Usage{InputTokens: objects.MaxInteger, CachedTokens: 2, OutputTokens: 4, CostMicroUSD: 6}) {
		t.Errorf("got %+v", got)
	}
}
