package report

import (
	"slices"
	"strings"
	"testing"

	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

func TestReadbackSpeaksOnlyForWhatItRan(t *testing.T) {
	check := func(name string, key objects.Key, platform objects.Platform) *verify.Session {
		asked := objects.Semantics{Name: name, Platform: platform}
		return &verify.Session{Request: &objects.Request{Key: key, Semantics: asked}}
	}
	checks := []*verify.Session{
		check("e2e", "far", "aix/ppc64"), check("e2e", "near", "linux/amd64"),
		check("unit", "old", ""), check("lint", "lint", ""), check("unit", "new", ""), check("docs", "docs", ""),
	}
	for _, test := range []struct {
		status   objects.Status
		failedAt string
		want     []Readback
	}{
		{objects.Succeeded, "", []Readback{"", Passed, Passed, Passed, Passed, Passed}},
		{objects.Failed, "", []Readback{"", "", "", "", "", ""}},
		{objects.Failed, "e2e", []Readback{"", Failed, "", "", "", ""}},
		{objects.Failed, "lint", []Readback{"", Passed, Passed, Failed, "", ""}},
		{objects.Failed, "unit", []Readback{"", Passed, Unknown, Unknown, Unknown, ""}},
	} {
		publication := &verify.Session{
			Receipt: &objects.Receipt{Status: test.status, Platform: "linux/amd64"},
			Journal: verify.Journal{{Type: objects.Note, Data: objects.EventData{Check: test.failedAt}}},
		}
		readbacks := readbacksOf(publication, checks)
		var got []Readback
		for _, c := range checks {
			got = append(got, readbacks[c.Request.Key])
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s at %q: got %q, want %q", test.status, test.failedAt, got, test.want)
		}
	}
}

func TestCheckOfAnotherPlatformIsNotVerified(t *testing.T) {
	pub := Publication{
		Session: Session{Receipt: &objects.Receipt{Status: objects.Succeeded, Platform: "linux/amd64"}},
		Gate:    &objects.Gate{Receipts: []objects.GateReceipt{{Check: "e2e"}}},
		Checks: []GateCheck{{Session: Session{Name: "e2e", Receipt: &objects.Receipt{Platform: "aix/ppc64"}},
			Readback: NotRun}},
	}
	verified, unverified := pub.checkFindings()
	if len(verified) != 0 || len(unverified) != 1 || !strings.Contains(string(unverified[0]), "on `aix/ppc64`") {
		t.Errorf("verified %q, and not %q", verified, unverified)
	}
}
