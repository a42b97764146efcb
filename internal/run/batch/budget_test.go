package batch

import (
	"testing"
	"time"

	"example.com/git-pncc/objects"
)

func TestBudgetRefuses(t *testing.T) {
	cost, tokens := Budget{CostMicroUSD: new(int64(10))}, Budget{Tokens: new(int64(10))}
	for name, c := range map[string]struct {
		budget    Budget
		spent     objects.Usage
		successes int
		want      objects.Code
	}{
		"no limit":         {Budget{}, objects.Usage{CostMicroUSD: 99}, 1, ""},
		"nothing has run":  {cost, objects.Usage{}, 0, ""},
		"below":            {cost, objects.Usage{CostMicroUSD: 9}, 1, ""},
		"reached":          {cost, objects.Usage{CostMicroUSD: 10}, 1, objects.LimitExceeded},
		"input and output": {tokens, objects.Usage{InputTokens: 6, OutputTokens: 4}, 1, objects.LimitExceeded},
		"never reported":   {cost, objects.Usage{InputTokens: 6}, 1, objects.BadUsage},
	} {
		var got objects.Code
		if refusal := c.budget.refuse(c.spent, c.successes); refusal != nil {
			got = refusal.Code
		}
		if got != c.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestBackOff(t *testing.T) {
	for tries, want := range map[int]time.Duration{1: time.Second, 3: 9 * time.Second, 1000: 15 * time.Minute} {
		if got := backOff(time.Second, tries); got != want {
			t.Errorf("after %d tries: %v", tries, got)
		}
	}
}
