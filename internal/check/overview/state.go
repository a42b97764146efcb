package overview

import (
	"slices"

	"example.com/git-pncc/internal/check"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy/plan"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// A standing is a check's state for one commit.
type standing struct {
	name, member       string
	required, runnable bool
	state              verify.CheckState
}

// standings looks up each check of the reader's policy for a commit that repo has.
func (o *Overview) standings(reader verify.Reader, tips refs.Tips, repo *git.Repo, commit git.Commit) []standing {
	checks := reader.Policy.Plan(repo, commit).All()
	for _, fault := range plan.Faults(checks) {
		o.fault(fault)
	}
	var keys []objects.Key
	for _, check := range checks {
		keys = append(keys, keysOf(check)...)
	}
	answers, err := reader.Answers(tips, keys)
	o.fault(err)
	required := plan.NewNames(reader.Policy.Rules.Require...)
	standings := make([]standing, len(checks))
	for i, check := range checks {
		var states []verify.CheckState
		for _, key := range keysOf(check) {
			states = append(states, o.stateOf(reader, answers[key]))
			if warning := answers[key].DisprovedWarning(check.Name); warning != nil {
				o.fault(warning)
			}
		}
		standings[i] = standing{
			name:     check.Name,
			member:   check.Folder,
			required: required.Has(check),
			runnable: isRunnable(check),
			state:    worst(states),
		}
	}
	return standings
}

// keysOf returns the key that "check" would look up. For a check that is for
// other platforms alone, it returns the key of each.
func keysOf(check *plan.Check) []objects.Key {
	switch {
	case check.Err != nil:
		return nil
	case check.RunsOn(objects.ThisPlatform):
		return []objects.Key{check.Key()}
	}
	return check.RequiredKeys()
}

// stateOf notes evidence that is disputed among the sessions that need a person.
func (o *Overview) stateOf(reader verify.Reader, answer verify.Answer) verify.CheckState {
	if key := answer.Evidence.Key; slices.ContainsFunc(answer.Evidence.Sessions, (*verify.Session).IsOpen) {
		// It may have ended since the tips were read, and would then look interrupted.
		evidence, _, err := reader.KeyNow(key, key.Shard())
		if err != nil {
			o.fault(err)
			return verify.StateMissing
		}
		answer = verify.AnswerOf(evidence)
	}
	if answer.State == verify.StateDisputed {
		o.addOpen(verify.Target{Evidence: answer.Evidence, Judgement: answer.Judgement, Named: answer.Session})
		return verify.StateMissing
	}
	return answer.State
}

func worst(states []verify.CheckState) verify.CheckState {
	worstFirst := []verify.CheckState{verify.StateFailed, verify.StateMissing, verify.StateRunning, verify.StatePassed}
	for _, state := range worstFirst {
		if slices.Contains(states, state) {
			return state
		}
	}
	return verify.StateMissing
}

// isRunnable reports whether a plain "git pncc check" is sure to run the check here.
func isRunnable(c *plan.Check) bool {
	return c.Err == nil && check.CanRunHere(c.Check) && len(c.Signers) == 0
}
