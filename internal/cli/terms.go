package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/git-pncc/verify"
)

// describeTerms says whose policy a gate applied, and which checks it required.
func describeTerms(terms verify.Terms) string {
	var names []string
	for _, demand := range terms.Demands {
		names = append(names, demand.Check.Definition.Name)
	}
	slices.Sort(names)
	required := cmp.Or(strings.Join(slices.Compact(names), ", "), "none")
	if terms.Trusted.Commit == "" {
		return "without a policy; checks required: " + required
	}
	return fmt.Sprintf("by the policy of %s; checks required: %s", terms.Trusted.Commit.Short(), required)
}
