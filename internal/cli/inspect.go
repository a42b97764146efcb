package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/session/history"
	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

type inspectOptions struct{ output, verbose bool }

func inspectCommand() command {
	o := new(inspectOptions)
	return command{
		name: "inspect", aliases: []string{"show"}, operands: "REF", min: 1, max: 1, action: o.run,
		summary: "show how a check or a run ended, and what to do next",
		about: "REF is a check's name, a receipt's id, a commit, a request's id, a session's id or a prefix of it, " +
			"or a queue id. " +
			"A check with each stands for a member that has failed, or else lists all its members. " +
			"A commit stands for the run that made it, or else for a check of it, one that did not pass first. " +
			"It changes nothing, and exits 1 only if the evidence is invalid or in conflict.",
		example: "git pncc inspect test\ngit pncc inspect --verbose fix-42",
		flags: []*option{
			boolFlag(&o.output, "output", "print only what its command printed, from the log on this machine"),
			verboseFlag(&o.verbose, "show all that is stored: the verdict, each proof and the whole journal"),
		},
	}
}

func (o *inspectOptions) run(_ context.Context, out *output, store *refs.Store, args operands) error {
	if o.output {
		return printLog(out, store, args.at(0))
	}
	view := openViewer(out, store)
	d, err := history.Inspect(view.Reader, args.at(0))
	if errors.Is(err, objects.NotFound) {
		if members, err := view.Members(args.at(0)); err != nil {
			return err
		} else if len(members) > 0 {
			return inspectMembers(out, args.at(0), members)
		}
	}
	if err != nil {
		return err
	}
	d.SignersUnknown = view.signersUnknown
	sections := sessionSections(d, o.verbose)
	if d.Row.Kind == objects.Check && d.Request != nil && !o.verbose {
		sections = checkSections(d, store.Repo)
	}
	return emitVerdict(out, d, renderSections(sections, history.Value(d.Next), newScreen()), !isDisputed(d.Verdict))
}

func isDisputed(verdict verify.Verdict) bool {
	return verdict == verify.Invalid || verdict == verify.Conflict
}

// A section is a list under a title.
type section struct {
	title string
	*table
}

// renderSections leaves out those that are empty. The first says what is inspected.
func renderSections(sections []section, next string, s screen) string {
	parts := []string{s.paint(yellow, text.Line(sections[0].title)) + "\n" + sections[0].render(s)}
	for _, section := range sections[1:] {
		if len(section.rows) > 0 {
			parts = append(parts, s.paint(bold, section.title)+"\n"+section.render(s))
		}
	}
	if next != "" {
		parts = append(parts, renderNext(next, s))
	}
	return strings.Join(parts, "\n")
}

func sessionSections(d history.Detail, verbose bool) []section {
	title := d.Label
	if verbose {
		title = "session " + string(d.Session)
	}
	return []section{
		{title, summaryOf(d, verbose)},
		{"Request", requestOf(d, verbose)}, {"Approval", approvalOf(d)}, {"Prune", pruneOf(d)},
		{"Receipt", receiptOf(d, verbose)}, {"Proofs", proofsOf(d, verbose)}, {"Marks", marksOf(d)},
		{"Side refs", sideRefsOf(d)}, {"Other attempts", attemptsOf(d, verbose)},
		{"Journal", timeline(d.Journal, verbose)}, {"Also for this commit", relatedOf(d, verbose)},
	}
}

// checkSections is for someone who knows checks, and nothing of how they are stored.
func checkSections(d history.Detail, repo *git.Repo) []section {
	t := summaryOf(d, false)
	// No repository has the commit that stands for uncommitted work.
	if _, exists := repo.Lookup(string(d.Request.StartHead)); exists {
		fact(t, "commit", d.Request.StartHead.Short())
	}
	fact(t, "receipt", history.Value(d.ReceiptID).Short())
	fact(t, "platform", d.Request.Platform)
	fact(t, "user", d.Request.Attribution.Human.String())
	for _, e := range d.Journal {
		if e.Type == objects.Note {
			fact(t, "note", e.Data.Text)
		}
	}
	addCircumstances(t, d)
	if d.Receipt != nil && d.Receipt.Error != nil && hasLog(repo, d.Session) {
		fact(t, "output", "git pncc inspect --output "+d.ReceiptID.Short())
	}
	return []section{
		{"check " + d.Request.Semantics.Name, t}, {"Proofs", proofsOf(d, false)}, {"Marks", marksOf(d)},
		{"Other attempts", attemptsOf(d, false)}, {"Also for this commit", relatedOf(d, false)},
	}
}

func localTime(t objects.Time) string {
	if t == "" {
		return ""
	}
	return t.Time().Local().Format("2006-01-02 15:04:05 -0700")
}

func summaryOf(d history.Detail, verbose bool) *table {
	t := list(2)
	verdict := verdictCell(d.Verdict, verbose)
	if d.Superseded {
		verdict.text = strings.TrimPrefix(verdict.text+", superseded", ", ")
	}
	if verdict.text != "" {
		t.add(cell{"verdict", dim}, verdict)
	}
	if r := d.Refusal; r != nil && (verbose || d.Verdict != verify.Active) {
		fact(t, "why", string(r.Code)+": "+r.Cause)
		for line := range strings.Lines(r.Detail) {
			fact(t, "", strings.TrimRight(line, "\r\n"))
		}
	} else if d.Row.Code != nil && d.Row.Status == nil {
		// The session is invalid, but it is revoked and so has no refusal.
		fact(t, "invalid", *d.Row.Code)
	}
	if result := outcome(d.Row); result != "" {
		if d.Row.Retryable {
			result += ", retryable"
		}
		t.add(cell{"result", dim}, cell{result, resultCell(d.Row).colour})
	}
	if p := d.Publication; p != nil {
		fact(t, "queue id", p.ID)
		fact(t, "stage", p.State)
	}
	fact(t, "started", localTime(history.Value(d.Row.StartedAt)))
	fact(t, "took", took(d.Row))
	fact(t, "model", history.Value(d.Row.Model))
	if u := d.Row.Usage; u != nil {
		count := func(n int64) string { return cmp.Or(thousands(n), "0") }
		fact(t, "tokens",
			fmt.Sprintf("%s in (%s cached), %s out",
				count(u.InputTokens), count(u.CachedTokens), count(u.OutputTokens)))
		fact(t, "cost", dollars(u.CostMicroUSD))
	}
	return t
}

func requestOf(d history.Detail, verbose bool) *table {
	t := list(2)
	r := d.Request
	if r == nil {
		return t
	}
	fact(t, "kind", fmt.Sprintf("%s, attempt %d", r.Kind, r.Attempt))
	fact(t, "id", r.ID)
	fact(t, "title", r.Title)
	fact(t, "check", r.Semantics.Name)
	fact(t, "remote", r.Semantics.Remote)
	fact(t, "ref", r.Semantics.Ref)
	fact(t, "program", r.Program)
	fact(t, "command", strings.Join(lists.Map(d.Arguments, text.Shell), " "))
	fact(t, "directory", r.Semantics.Directory)
	for _, input := range r.Semantics.Inputs {
		fact(t, "input", input.Name)
	}
	for _, variable := range r.Semantics.Env {
		fact(t, "env", variable.Name)
	}
	for _, receipt := range r.Semantics.After {
		fact(t, "after", "receipt "+receipt.Short())
	}
	if verbose {
		fact(t, "fingerprint", r.Fingerprint.Short())
	}
	fact(t, "start head", r.StartHead)
	fact(t, "human", r.Attribution.Human.String())
	fact(t, "persona", r.Attribution.Persona.String())
	fact(t, "runtime", r.Attribution.Runtime)
	fact(t, "development id", r.Attribution.DevelopmentID)
	fact(t, "authorization scope", r.Attribution.AuthorizationScope)
	fact(t, "source anchor", r.Attribution.SourceAnchor)
	return t
}

func approvalOf(d history.Detail) *table {
	t := list(2)
	for _, m := range d.Marks {
		if a := m.Approval; a != nil {
			fact(t, "from policy", a.From.Short())
			fact(t, "to policy", a.To.Short())
			fact(t, "waives check", a.Waive)
			fact(t, "for tree", a.Tree)
			fact(t, "signed by", history.Value(d.Signer))
		}
	}
	return t
}

func pruneOf(d history.Detail) *table {
	t := list(2)
	for _, m := range d.Marks {
		if m.Prune != nil {
			fact(t, "signed by", history.Value(d.Signer))
			for _, id := range m.Prune.Taken {
				fact(t, "took", id)
			}
		}
	}
	return t
}

func receiptOf(d history.Detail, verbose bool) *table {
	t := list(2)
	r := d.Receipt
	if r == nil {
		return t
	}
	fact(t, "blob", *d.ReceiptID)
	if verbose {
		fact(t, "state", r.State)
	}
	fact(t, "head", r.Repository.Head)
	fact(t, "tree", r.Repository.Tree)
	if r.Patch != nil {
		fact(t, "patch", r.Patch.ID.Short()+", "+text.Count(r.Patch.Commits, "commit"))
	}
	if r.OutputSHA256 != "" {
		fact(t, "output", "digest "+r.OutputSHA256.Short())
	}
	addCircumstances(t, d)
	return t
}

// addCircumstances adds what bears on how far a receipt can be believed.
func addCircumstances(t *table, d history.Detail) {
	r := d.Receipt
	if r == nil {
		return
	}
	if r.Ext.Check().Job {
		fact(t, "run by", "a CI job")
	}
	if r.Ext.Check().AfterFailure && r.Status == objects.Succeeded {
		fact(t, "flaky", "it had failed on the same content")
	}
	fact(t, "let through", strings.Join(r.Ext.Check().PassedEnv, " "))
	fact(t, "signed by", history.Value(d.Signer))
	switch {
	case d.Untrusted && d.SignersUnknown:
		t.add(cell{"trust", dim}, cell{"untrusted: no signer of the last valid policy vouches for it", red})
	case d.Untrusted:
		t.add(cell{"trust", dim}, cell{"untrusted: no signer of HEAD's policy vouches for it", red})
	case d.SignersUnknown:
		t.add(cell{"trust", dim}, cell{"unknown: HEAD's policy cannot be read", yellow})
	}
}

// proofsOf is empty if no proof has failed, unless it is verbose.
func proofsOf(d history.Detail, verbose bool) *table {
	t := list(2)
	if !verbose && !slices.ContainsFunc(d.Proofs, func(p verify.Proof) bool { return p.Result == verify.Failed }) {
		return t
	}
	colours := map[verify.Result]colour{
		verify.Passed: green, verify.Failed: red, verify.Absent: dim, verify.Skipped: yellow,
	}
	for _, proof := range d.Proofs {
		t.add(cell{string(proof.Result), colours[proof.Result]}, cell{text: proof.Name})
	}
	return t
}

func marksOf(d history.Detail) *table {
	t := list(3)
	for _, m := range d.Marks {
		by := "by " + m.By.String()
		if m.Owner != "" {
			by += ", as " + m.Owner
		}
		if m.Reason != "" {
			by += ": " + m.Reason
		}
		t.add(cell{localTime(m.At), dim}, cell{text: string(m.Type)}, cell{text: by})
	}
	return t
}

func sideRefsOf(d history.Detail) *table {
	t := list(2)
	for _, name := range slices.Sorted(maps.Keys(d.SideRefs)) {
		t.add(cell{cmp.Or(d.SideRefs[name].Short(), "broken"), yellow}, cell{text: name})
	}
	return t
}

func attemptsOf(d history.Detail, verbose bool) *table {
	t := list(5)
	for _, r := range d.Attempts {
		t.add(cell{text: thousands(history.Value(r.Attempt))}, cell{string(r.Session), yellow},
			verdictCell(r.Verdict, verbose), resultCell(r), cell{text: notes(r)})
	}
	return t
}

func relatedOf(d history.Detail, verbose bool) *table {
	t := list(5)
	for _, r := range d.Related {
		t.add(cell{string(r.Session), yellow}, cell{text: string(r.Kind) + " " + requestName(r)},
			verdictCell(r.Verdict, verbose), resultCell(r), cell{text: notes(r)})
	}
	return t
}
