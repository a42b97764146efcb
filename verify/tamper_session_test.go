package verify

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"example.com/git-pncc/internal/e2e/tamper"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// tamperProve proves files as the ledger directory of a session.
func tamperProve(id, key string, format objects.Format, files tamper.Files) *Session {
	stored := &refs.Session{ID: objects.SessionID(id), Key: objects.Key(key)}
	slots := map[string]*objects.Object{
		"request.json": &stored.Request, "receipt.json": &stored.Receipt, "receipt.sig": &stored.Signature, "binding.json": &stored.Binding,
	}
	for _, name := range append(files.Records(), "receipt.sig") {
		if content, present := files[name]; present && slots[name] != nil {
			*slots[name] = format.Blob([]byte(content))
		} else if present {
			stored.Journal = append(stored.Journal, format.Blob([]byte(content)))
		}
	}
	return Prove(stored)
}

// tamperIsFree reports whether a field is the writer's word alone: nothing
// else in the session follows from it but the hashes over it.
func tamperIsFree(e tamper.Edit, records []string) bool {
	if e.Field == "at" { // the first and the last are in the receipt
		return e.Record != records[1] && e.Record != records[len(records)-3]
	}
	return slices.ContainsFunc([]string{
		"attempt", "supersedes", "program", "title", "ext", "data.text", "data.by.id", "data.adopted", "data.code", "data.gate.policy_sha256",
		// A capture's lines are the word of the machine that wrote it.
		"data.agent.agent_session_sha256", "data.agent.model", "data.agent.files", "data.agent.persona",
		// ProveGate checks these against the ledger, which one session cannot do.
		"data.gate.approvals", "data.gate.branch", "data.gate.branch_rule", "data.gate.own_policy_sha256", "data.gate.policy_change", "data.gate.receipts",
	}, func(field string) bool { return e.Field == field || strings.HasPrefix(e.Field, field+".") }) ||
		strings.Contains(e.Files[e.Record], `"ROLLED_BACK"`) && strings.HasPrefix(e.Field, "data")
}

// No change to one record of a bound session proves. The exception is a free
// field with every later hash rewritten, and a signature refuses that too.
func TestTamperEveryField(t *testing.T) {
	t.Parallel()
	for _, v := range formatVectors(t) {
		if v.header["verdict"] != string(Bound) || v.name == "ext" {
			continue
		}
		format, files := objects.Format(v.header["object-format"]), v.session()
		prove := func(files tamper.Files) *Session {
			return tamperProve(v.header["session"], v.header["key"], format, files)
		}
		if s := prove(files.Fitted(tamper.FitAll, format, "")); s.Receipt == nil {
			t.Fatalf("%s: fitting alone breaks it: %v", v.name, s.Err)
		}
		for _, edit := range files.Edits() {
			for _, fit := range []tamper.Fit{tamper.FitNothing, tamper.FitLinks, tamper.FitAll} {
				s := prove(edit.Files.Fitted(fit, format, edit.Record))
				if excused := fit == tamper.FitAll && files["receipt.sig"] == "" && tamperIsFree(edit, files.Records()); s.Err == nil && !excused {
					t.Errorf("%s: %v, %s, proves", v.name, edit, fit)
				}
				if s.Err != nil && s.Receipt != nil {
					t.Errorf("%s: %v leaves a receipt beside %v", v.name, edit, s.Err)
				}
			}
		}
	}
}

// The fuzzer changes a whole session, and has its hashes mended so that it
// gets past them. Whatever then proves has really closed.
func FuzzTamperSession(f *testing.F) {
	for _, v := range formatVectors(f) {
		var archive txtar.Archive
		files := v.session()
		for _, name := range files.Records() {
			archive.Files = append(archive.Files, txtar.File{Name: name, Data: []byte(files[name])})
		}
		f.Add(v.header["session"], v.header["key"], txtar.Format(&archive))
	}
	f.Fuzz(func(t *testing.T, id, key string, archive []byte) {
		s := tamperProve(id, key, objects.SHA1, formatFiles(txtar.Parse(archive)).Fitted(tamper.FitAll, objects.SHA1, ""))
		s.Publication()
		failed := slices.ContainsFunc(s.Proofs(), func(p Proof) bool { return p.Result == Failed })
		if j := Judge(&Evidence{Sessions: []*Session{s}}); failed != (s.Err != nil) || failed != (j.Verdict == Invalid) {
			t.Fatalf("the verdict is %s, with the proofs %v and the error %v", j.Verdict, s.Proofs(), s.Err)
		}
		if s.Err != nil && (s.Receipt != nil || s.Refusal().Code == objects.SystemError) {
			t.Fatalf("%v comes with the receipt %v", s.Err, s.Receipt)
		}
		if r, j := s.Receipt, s.Journal; r != nil {
			succeeded := r.Status == objects.Succeeded
			if j.Last().Type != objects.WentDormant || !j.Has(objects.OrganActivated, objects.Captured) || j.Find(objects.LeaseReleased).Data.Lease != r.Lease ||
				succeeded == j.Has(objects.OrganFailed) || succeeded != (r.State == objects.Dormant) ||
				!succeeded && r.Repository.Head != r.Repository.StartHead {
				t.Fatalf("%+v proves with the journal %+v", r, j)
			}
		}
	})
}
