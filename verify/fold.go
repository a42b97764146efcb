package verify

import (
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
)

// A family is what the findings about the members of one check have in common.
type family struct {
	check string
	// next is the step that runs all its members.
	next string
}

// familyOf is empty for a plain check.
func (t Terms) familyOf(d Demand) family {
	if d.Check.Folder == "" {
		return family{}
	}
	name := d.Check.Definition.Name
	return family{check: name, next: t.commandFor(name, d) + " && git pncc push"}
}

// Fold shortens findings for people. If many members of a check have one with the
// same code, it keeps the first few and counts the others. It keeps every failure.
// Members share their setup, so of its failures it keeps one.
func Fold(findings []Finding) (folded []Finding) {
	const few = 3
	type kind struct {
		family
		code objects.Code
	}
	total, seen := map[kind]int{}, map[kind]int{}
	for _, f := range findings {
		total[kind{f.family, f.Code}]++
	}
	for _, f := range findings {
		k := kind{f.family, f.Code}
		seen[k]++
		switch {
		case f.family == family{} || f.Code == objects.CheckFailed || total[k] == 1:
			folded = append(folded, f)
		case f.Code == objects.SetupFailed:
			if seen[k] == 1 {
				all := *f.Refusal
				all.Cause += "; the same goes for " + text.Count(total[k]-1, "more member")
				folded = append(folded, Finding{Refusal: &all})
			}
		case seen[k] <= few || total[k] == few+1:
			folded = append(folded, f)
		case seen[k] == few+1:
			more := text.Count(total[k]-few, "more member")
			others := objects.Refuse(f.Code, "the same goes for %s of check %q", more, k.check).Then("%s", k.next)
			folded = append(folded, Finding{Refusal: others})
		}
	}
	return folded
}
