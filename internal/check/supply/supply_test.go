package supply

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"example.com/git-pncc/internal/check"
	"example.com/git-pncc/internal/e2e/gittest"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// termsOf returns what a policy asks of a commit that has the folders x and y.
func termsOf(t *testing.T, rules string) (*refs.Store, verify.Terms) {
	store := gittest.New(t)
	gittest.Sh(t, store.Repo.Top, "mkdir x y; touch x/f y/f; cat >.pncc.toml <<END\nversion = 2\n"+rules+"\nEND\n"+
		"git add -A; git commit -qm Policy")
	head, err := store.Repo.Head()
	gittest.Must(t, err)
	trusted, err := verify.LoadPolicy(store.Repo, head)
	gittest.Must(t, err)
	terms, err := trusted.Terms(store.Repo, verify.Change{Tip: head, TipOnly: true})
	gittest.Must(t, err)
	return store, terms
}

func TestOnlyAMissingPassBringsInItsNeeds(t *testing.T) {
	_, terms := termsOf(t, `gate.require = ["test"]
		check.build = {each = "/*/", run = "x"}
		check.test = {each = "/*/", run = "x", needs = ["build"]}`)
	// The letters say of test:x and of test:y whether it has passed, is missing or is waived.
	for letters, want := range map[string]string{
		"mm": "run [test:x test:y], as named [], without []",
		"pm": "run [test:x test:y], as named [test:x], without [build:x test:x]",
		"pp": "run [test:x test:y], as named [test:x test:y], without [build:x test:x build:y test:y]",
		"wm": "run [test:y], as named [], without [test:x]",
	} {
		var standings []verify.Standing
		for i, letter := range letters {
			s := verify.Standing{Demand: terms.Demands[i], Missing: letter == 'm'}
			switch letter {
			case 'p':
				s.Pass = new(verify.Session)
			case 'w':
				s.Waiver = new(verify.Session)
			}
			standings = append(standings, s)
		}
		r := (&supplier{terms: terms}).request(terms.Trusted, standings)
		if got := fmt.Sprintf("run %s, as named %s, without %s", policy.NamesOf(r.Checks), r.Named, r.Waived); got != want {
			t.Errorf("%s:\n got %s\nwant %s", letters, got, want)
		}
	}
}

// No result here enters the ledger, so each is what only this call knows.
func TestWhatARunMakesOfAMissingPass(t *testing.T) {
	store, terms := termsOf(t, `gate.require = ["here", "there"]
		check.here = {run = "x"}
		check.there = {run = "x", platforms = ["aix/ppc64"]}`)
	passed := check.Result{Result: session.Result{Status: objects.Succeeded}}
	for _, c := range []struct {
		here    check.Result
		options Options
		want    string
	}{
		{passed, Options{}, "CHECK_MISSING CHECK_MISSING"},
		{passed, Options{CountUnsigned: true}, "CHECK_MISSING"},
		{passed, Options{LeaveToOthers: true}, "CHECK_MISSING, and warns of CHECK_MISSING"},
		{check.Result{Result: session.Result{Status: objects.Failed}}, Options{CountUnsigned: true}, "CHECK_FAILED CHECK_MISSING"},
		{check.Result{Err: objects.Refuse(objects.SetupFailed, "no")}, Options{CountUnsigned: true}, "SETUP_FAILED CHECK_MISSING"},
		{
			check.Result{Result: session.Result{Status: objects.Succeeded, Unproven: objects.Refuse(objects.WriteFailed, "no")}},
			Options{CountUnsigned: true}, "WRITE_FAILED CHECK_MISSING",
		},
	} {
		c.here.Name = "here"
		run := func(context.Context, check.Request) []check.Result {
			return []check.Result{c.here, {Name: "there", Result: session.Result{Status: objects.Skipped}}}
		}
		outcome, err := Machine{Store: store, Checks: run}.Supply(t.Context(), terms, c.options)
		gittest.Must(t, err)
		var codes []string
		for _, problem := range outcome.Report().Problems {
			codes = append(codes, string(problem.Code))
		}
		got := strings.Join(codes, " ")
		for _, warning := range outcome.Report().Warnings {
			got += ", and warns of " + string(warning.Code)
		}
		if got != c.want {
			t.Errorf("%+v with %+v: got %s, want %s", c.here, c.options, got, c.want)
		}
	}
}
