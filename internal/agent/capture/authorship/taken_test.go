package authorship

import (
	"fmt"
	"testing"
)

func TestTakenRemembersTheFirstLinesOnly(t *testing.T) {
	removed := make([]Line, 20_001)
	for i := range removed {
		removed[i] = Digest(fmt.Append(nil, "the person's line ", i))
	}
	taken := Taken{}
	taken.Add(Compare(Plain(removed), nil))
	const agent Owner = 1
	lastKept := Text{removed[19_999:20_000], []Owner{agent}}
	beyond := Text{removed[20_000:], []Owner{agent}}
	taken.GiveBack([]Text{lastKept, beyond})
	if lastKept.Owners[0] != Person || beyond.Owners[0] != agent {
		t.Errorf("lines 20,000 and 20,001 have the owners %v and %v", lastKept.Owners, beyond.Owners)
	}
}
