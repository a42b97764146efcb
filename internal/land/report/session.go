package report

import (
	"cmp"
	"slices"

	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// render gives the short record of a run, a capture or a check.
func (s *Session) render(p *page) {
	r := s.Receipt
	heading, name := markup("Run"), markup("Request")
	switch s.Kind {
	case objects.Check:
		heading, name = "Check", "Check"
	case objects.Capture:
		heading = "Capture"
	}
	checkpoint := when(r.Repository.Head != r.Repository.StartHead, code(r.Repository.Head))
	p.block("# " + heading + " " + code(r.Session))
	p.facts(slices.Concat(
		[]row{{name, code(s.Name)}, {"Title", code(s.Title)}, {"Result", s.result()}, {"State", code(r.State)}},
		s.attribution(),
		[]row{
			{"Starting head", code(r.Repository.StartHead)}, {"Checkpoint", checkpoint},
			{"Tree", code(r.Repository.Tree)},
			{"Model", code(r.Ext.Agent().Model)}, {"Usage", usage(r.Usage)},
		},
		s.provenance(),
	)...)
}

func (s *Session) result() markup {
	if r := s.Receipt; r.Error != nil {
		return markupf("failed: %s, exit %d", code(r.Error.Code), r.ExitCode)
	}
	if s.Kind == objects.Check {
		return "passed" + flakyMark(s.Receipt)
	}
	return "succeeded"
}

func isFlaky(r *objects.Receipt) bool { return r != nil && (&verify.Session{Receipt: r}).IsFlaky() }

func flakyMark(r *objects.Receipt) markup {
	return when(isFlaky(r), "; **flaky**: it had failed on the same content")
}

func (s *Session) attribution() []row {
	a := s.Receipt.Attribution
	return []row{
		{"Development id", cmp.Or(code(a.DevelopmentID), "none")},
		{"Persona", code(a.Persona.String())}, {"Human", code(a.Human.String())}, {"Runtime", code(a.Runtime)},
		{"Authorization scope", code(a.AuthorizationScope)}, {"Source anchor", code(a.SourceAnchor)},
	}
}

func (s *Session) provenance() []row {
	r := s.Receipt
	return []row{
		{"Started", code(r.StartedAt)}, {"Finished", code(r.FinishedAt)}, {"Platform", code(r.Platform)},
		{"Session", markupf("%s, attempt %d", code(r.Session), s.Attempt)},
		{"Receipt", code(s.ReceiptID)}, {"Signed by", signedBy(s.Signer)},
	}
}

func signedBy(fingerprint string) markup { return cmp.Or(code(fingerprint), "nobody") }

// stampHeader names the cells of [Session.stamp].
func stampHeader() row { return row{"Platform", "Finished", "Signed by"} }

// stamp says where and when a session ran, and who vouches for it.
func (s *Session) stamp() row {
	return row{code(s.Receipt.Platform), code(s.Receipt.FinishedAt), signedBy(s.Signer)}
}

func usage(u *objects.Usage) markup {
	if u == nil {
		return ""
	}
	tokens := markupf("%d tokens in, %d out", u.InputTokens, u.OutputTokens)
	if u.CostMicroUSD == 0 {
		return tokens
	}
	// A dollar sign would start a formula on some forges.
	return markupf("%s, USD %d.%06d", tokens, u.CostMicroUSD/1e6, u.CostMicroUSD%1e6)
}

// who gives the cells Persona, Human and Development id. The model, if the agent
// named one, follows the persona.
func (s *Session) who() row {
	a := s.Receipt.Attribution
	persona := code(a.Persona.String())
	if model := s.Receipt.Ext.Agent().Model; model != "" {
		persona += " with " + code(model)
	}
	return row{persona, code(a.Human.String()), code(a.DevelopmentID)}
}
