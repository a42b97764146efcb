package policy

// Indexed completes a policy that a test has written out, as Parse would.
func Indexed(p *Policy) *Policy {
	p.byName = map[string]int{}
	for i, check := range p.Checks {
		p.byName[check.Name] = i
	}
	return p
}
