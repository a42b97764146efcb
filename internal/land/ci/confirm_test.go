package ci

import (
	"testing"

	"example.com/git-pncc/internal/policy"
)

func TestScrutinyOf(t *testing.T) {
	const main = "refs/heads/main"
	for name, c := range map[string]struct {
		options Options
		job     Job
		want    scrutiny
	}{
		"a pull request":           {Options{}, Job{Event: PullRequest, Ref: main}, confirmsSome},
		"a push to another branch": {Options{}, Job{Event: Push, Ref: "refs/heads/topic"}, confirmsSome},
		"another CI":               {Options{}, Job{}, confirmsSome},
		"--confirm":                {Options{Confirm: true}, Job{}, confirmsLanding},
		"a merge queue":            {Options{}, Job{Event: MergeQueue, Ref: "refs/heads/release"}, confirmsLanding},
		"a push to the default":    {Options{}, Job{Event: Push, Ref: main}, confirmsLanding},
		"a tag":                    {Options{}, Job{Event: Push, Ref: "refs/tags/v1"}, confirmsLanding},
		"a timer":                  {Options{}, Job{Event: Manual, Ref: main}, runsAll},
		"--force":                  {Options{Force: true}, Job{Event: PullRequest}, runsAll},
		"--no-run at a landing":    {Options{NoRun: true}, Job{Event: Push, Ref: main}, takesAnyPass},
		"--no-run on a timer":      {Options{NoRun: true}, Job{Event: Manual, Ref: main}, takesAnyPass},
		"--no-run --confirm":       {Options{NoRun: true, Confirm: true}, Job{Event: Manual}, confirmsLanding},
	} {
		if got := scrutinyOf(c.options, c.job.Event, c.job.lands(main)); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestDoubtOf(t *testing.T) {
	const always, never = policy.ConfirmAlways, policy.ConfirmNever
	for name, c := range map[string]struct {
		scrutiny scrutiny
		claim    claim
		want     doubt
	}{
		"an author's pass":           {confirmsSome, claim{canRun: true}, noDoubt},
		"one that lands":             {confirmsLanding, claim{canRun: true}, needsRun},
		"a job's pass":               {confirmsLanding, claim{canRun: true, confirmed: true}, noDoubt},
		"always":                     {confirmsSome, claim{confirm: always, canRun: true}, needsRun},
		"always, when verifying":     {takesAnyPass, claim{confirm: always, canRun: true}, noDoubt},
		"never":                      {confirmsLanding, claim{confirm: never, canRun: true}, noDoubt},
		"never, but forced":          {runsAll, claim{confirm: never, canRun: true, confirmed: true}, needsRun},
		"never, but disproved":       {confirmsSome, claim{confirm: never, canRun: true, disproved: true}, needsRun},
		"disproved, then confirmed":  {confirmsSome, claim{canRun: true, confirmed: true, disproved: true}, noDoubt},
		"another machine's":          {confirmsLanding, claim{}, unconfirmable},
		"another machine's, forced":  {runsAll, claim{}, unconfirmable},
		"another job's":              {runsAll, claim{confirmed: true}, noDoubt},
		"disproved by another's job": {takesAnyPass, claim{disproved: true}, needsOtherJob},
	} {
		if got := c.scrutiny.doubtOf(c.claim); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestShardIsRead(t *testing.T) {
	values := map[string]bool{"1/1": true, "2/4": true, "0/4": false, "5/4": false, "2": false, "a/b": false}
	for value, isValid := range values {
		if err := new(Shard).Set(value); (err == nil) != isValid {
			t.Errorf("%s: %v", value, err)
		}
	}
}
