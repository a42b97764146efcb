package cli

import (
	"slices"

	"example.com/git-pncc/internal/session/history"
	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/verify"
)

// A memberDocument is the JSON of the check of one member of a workspace.
type memberDocument struct {
	Name   string       `json:"name"`
	AtHead bool         `json:"at_head"`
	Result *history.Row `json:"result"`
}

// inspectMembers lists the results of the check with this name, which has one for each member.
func inspectMembers(out *output, name string, results []verify.MemberResult) error {
	members := lists.Map(results, describeMember)
	t := &table{columns: []column{
		{title: "CHECK"}, {title: "VERDICT"}, {title: "RESULT"}, {title: "STARTED", spare: 1},
		{title: "TOOK", right: true, spare: 2}, {title: "RECEIPT"}, {title: "NOTES"},
	}}
	for _, m := range members {
		if m.Result == nil {
			t.add(cell{text: m.Name}, cell{}, cell{string(verify.StateMissing), yellow})
			continue
		}
		r, note := *m.Result, notes(*m.Result)
		if !m.AtHead {
			note = "not for HEAD"
		}
		t.add(cell{text: m.Name}, verdictCell(r.Verdict, false), resultCell(r), cell{text: startedAt(r)},
			cell{text: took(r)}, cell{history.Value(r.ReceiptID).Short(), yellow}, cell{text: note})
	}
	var next string
	if slices.ContainsFunc(members, func(m memberDocument) bool { return m.Result == nil }) {
		next = "git pncc check " + text.Shell(name)
	}
	s := newScreen()
	isSound := !slices.ContainsFunc(results, func(m verify.MemberResult) bool { return isDisputed(m.Verdict) })
	return emitVerdict(out, struct {
		Members []memberDocument `json:"members"`
		Next    *string          `json:"next"`
	}{members, null(next)}, t.render(s)+renderNext(next, s), isSound)
}

func describeMember(m verify.MemberResult) memberDocument {
	document := memberDocument{Name: m.Name, AtHead: m.AtHead}
	if m.Session != nil {
		document.Result = new(history.NewRow(m.Judgement, m.Session))
	}
	return document
}
