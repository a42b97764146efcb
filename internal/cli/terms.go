package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// describeTerms says whose policy a gate applied, and which checks it required.
func describeTerms(terms verify.Terms) string {
	var names []string
	for _, demand := range terms.Demands {
		names = append(names, demand.Check.Name)
	}
	slices.Sort(names)
	required := cmp.Or(strings.Join(slices.Compact(names), ", "), "none")
	if terms.Trusted.Commit == "" {
		return "without a policy; checks required: " + required
	}
	return fmt.Sprintf("by the policy of %s; checks required: %s", terms.Trusted.Commit.Short(), required)
}

// lenientTerms warns where a gate asks for less than the user may think.
func lenientTerms(terms verify.Terms, mayNameBranch bool) []verify.Finding {
	switch {
	case terms.Trusted.Commit == "":
		return []verify.Finding{{Refusal: objects.Refuse(objects.PolicyInvalid, "the trusted commit has no %s, so the gate requires nothing", policy.File).
			Then("git pncc init")}}
	case mayNameBranch && terms.Change.Branch == "" && len(terms.Trusted.Rules.Branches) > 0:
		return []verify.Finding{{Refusal: objects.Refuse(objects.BadUsage, "the policy has rules for branches, and none was applied").
			Then("add --branch NAME, for the branch that the change is going to")}}
	}
	return nil
}
