package publish

import (
	"maps"
	"slices"
	"testing"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/policy/plan"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

func TestChooseChecks(t *testing.T) {
	demand := func(key objects.Key, platform objects.Platform, waivable bool) verify.Demand {
		test := policy.Check{Name: "test"}
		check := &plan.Check{Check: test, Definition: &test}
		return verify.Demand{Check: check, Key: key, Platform: platform, Waivable: waivable}
	}
	trusted, changed, foreign := demand("1", "", true), demand("2", "", false), demand("3", "plan9/arm", true)
	passed := &objects.Gate{Receipts: []objects.GateReceipt{{Check: "test"}}}
	waived := &objects.Gate{Approvals: []objects.GateApproval{{Waived: "test"}}}
	const passes, skips = ", and passes test", "; not run, as waived or for another machine: test"
	for name, c := range map[string]struct {
		demands []verify.Demand
		gate    *objects.Gate
		runs    int
		summary string
	}{
		"none":                 {nil, new(objects.Gate), 0, "; no checks were required"},
		"asked for twice":      {[]verify.Demand{trusted, trusted}, passed, 1, passes},
		"defined twice":        {[]verify.Demand{trusted, changed}, passed, 2, passes},
		"for another platform": {[]verify.Demand{foreign}, passed, 0, skips},
		"waived":               {[]verify.Demand{trusted}, waived, 0, skips},
		"waived and redefined": {[]verify.Demand{trusted, changed}, waived, 1, passes},
	} {
		got := chooseChecks(c.demands, c.gate)
		if len(got.checks) != c.runs || got.summary() != "a fresh clone verifies"+c.summary {
			t.Errorf("%s: %d run, and %s", name, len(got.checks), got.summary())
		}
	}
}

func TestCulprits(t *testing.T) {
	declined, dragged := git.Rejection{Reason: "hook declined"}, git.Rejection{Reason: "atomic push failure"}
	for _, c := range []struct {
		rejected map[string]git.Rejection
		want     []string
	}{
		{map[string]git.Rejection{"a": declined, "b": dragged}, []string{"a"}},
		{map[string]git.Rejection{"a": dragged, "b": dragged}, []string{"a", "b"}},
	} {
		if got := slices.Sorted(maps.Keys(culprits(c.rejected))); !slices.Equal(got, c.want) {
			t.Errorf("got %v, want %v", got, c.want)
		}
	}
}
