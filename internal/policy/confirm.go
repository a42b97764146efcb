package policy

// A Confirm says in which CI jobs a check's pass counts only if a job made it.
type Confirm int

// The values of a check's confirm.
const (
	// ConfirmLanding is for the jobs of a merge queue, the default branch and tags.
	ConfirmLanding Confirm = iota
	ConfirmAlways
	ConfirmNever
)

func readConfirm(n *node) (Confirm, error) {
	const next = `write confirm = "landing", "always" or "never"`
	if n.kind != stringKind {
		return 0, n.wrongKind(stringKind).Then(next)
	}
	values := map[string]Confirm{"landing": ConfirmLanding, "always": ConfirmAlways, "never": ConfirmNever}
	confirm, known := values[n.text]
	if !known {
		return 0, n.at.refuse("%s is no value of confirm", quote(n.text)).Then(next)
	}
	return confirm, nil
}
