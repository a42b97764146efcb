package agent

// Reports says what an agent tells of its usage.
type Reports struct {
	Agent Name
	// Asked is set if the command line selects the output that has the usage. A
	// wrapper hides the agent's command line, and is taken to select it.
	Asked bool
	// Cost is set if the usage has a cost as well as tokens.
	Cost bool
}

// Reporting says what the command argv will report, if it is a known agent.
func Reporting(name Name, argv []string) (reports Reports, known bool) {
	a, known := choose(name, argv)
	if !known {
		return reports, false
	}
	return Reports{Agent: a.name, Asked: a.isWrappedBy(argv) || a.asksForJSON(argv[1:]), Cost: a.name == Claude}, true
}
