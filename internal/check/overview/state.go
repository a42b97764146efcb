package overview

import (
	"slices"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// A State is what is known of a check for some content.
type State string

// The states.
const (
	Passed  State = "passed"
	Failed  State = "failed"
	Running State = "running"
	Missing State = "missing"
)

// A standing is a check's state for one commit.
type standing struct {
	name               string
	required, runnable bool
	state              State
}

// standings looks up each check of the reader's policy for a commit that repo has.
func (o *Overview) standings(reader verify.Reader, tips refs.Tips, repo *git.Repo, commit git.Commit) []standing {
	var standings []standing
	rules := reader.Policy.Rules
	for _, check := range rules.Checks {
		keys, err := keysOf(repo, check, commit)
		o.fault(err)
		var states []State
		for _, key := range keys {
			states = append(states, o.lookUp(reader, tips, key))
		}
		standings = append(standings, standing{
			name:     check.Name,
			required: slices.Contains(rules.Require, check.Name),
			runnable: err == nil && check.RunsOn(objects.ThisPlatform) && len(check.Signers) == 0,
			state:    worst(states),
		})
	}
	return standings
}

// keysOf returns the key that "check" would look up. For a check that is for
// other platforms alone, it returns the key of each.
func keysOf(repo *git.Repo, check policy.Check, commit git.Commit) ([]objects.Key, error) {
	if check.RunsOn(objects.ThisPlatform) && len(check.Platforms) > 0 {
		check.Platforms = []objects.Platform{objects.ThisPlatform}
	}
	required, err := verify.RequiredSemantics(repo, check, commit)
	if err != nil {
		return nil, err
	}
	keys := make([]objects.Key, len(required))
	for i, semantics := range required {
		if keys[i], err = verify.CheckKey(semantics); err != nil {
			return nil, err
		}
	}
	return keys, nil
}

func (o *Overview) lookUp(reader verify.Reader, tips refs.Tips, key objects.Key) State {
	evidence, err := reader.Key(tips, key)
	if err == nil && slices.ContainsFunc(evidence.Sessions, (*verify.Session).IsOpen) {
		// It may have ended since the tips were read, and would then look interrupted.
		evidence, _, err = reader.KeyNow(key, key.Shard())
	}
	if err != nil {
		o.fault(err)
		return Missing
	}
	judgement := verify.Judge(evidence)
	switch s := judgement.Session; judgement.Verdict {
	case verify.Active:
		return Running
	case verify.Invalid, verify.Conflict:
		o.addOpen(verify.Target{Evidence: evidence, Judgement: judgement, Named: s})
	case verify.Bound, verify.Unbound, verify.Draft:
		if s.Receipt.Status == objects.Succeeded {
			return Passed
		}
		if s.Decisive() {
			return Failed
		}
	}
	return Missing
}

func worst(states []State) State {
	for _, state := range []State{Failed, Missing, Running, Passed} {
		if slices.Contains(states, state) {
			return state
		}
	}
	return Missing
}
