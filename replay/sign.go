package replay

import (
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// sign returns the blob of a record's signature, which is absent without a signer.
func (e *Engine) sign(record objects.Object) (objects.Object, error) {
	if e.Signer == nil {
		return objects.Object{}, nil
	}
	signature, err := e.Signer.Sign(record.Data)
	return e.repo().Format.Blob(signature), err
}

// checkSigner finds out, before anything is started, whether what we write can
// be signed and would count. If it need not count, that is only a warning.
func (e *Engine) checkSigner(policy *verify.Policy, mustCount bool) error {
	var err error
	switch probe := e.repo().Format.Blob([]byte("git pncc: trial signature\n")); {
	case e.Signer != nil:
		var signature objects.Object
		if signature, err = e.sign(probe); err == nil {
			err = policy.Accepts(probe.Data, signature.Data, now())
		} else if !policy.HasSigners() || !mustCount {
			return err
		}
	case policy.HasSigners():
		err = objects.Refuse(objects.UntrustedReceipt, "pncc.sign is not set")
	}
	if err == nil {
		return nil
	}
	why := objects.AsRefusal(err)
	refusal := objects.Refuse(objects.UntrustedReceipt, "the policy names signers, and a record made here would not count: %s", why.Cause).
		With(why.Detail).Then("git config pncc.sign true, with a user.signingKey that the signers file allows")
	if mustCount {
		return refusal
	}
	e.notice("warning: %s", refusal.Cause)
	return nil
}

// mark completes, encodes and signs a mark.
func (e *Engine) mark(m objects.Mark) (stored *refs.Mark, err error) {
	m.Schema, m.At = objects.MarkSchema, now()
	if m.By, err = e.human(); err != nil {
		return nil, err
	}
	stored = new(refs.Mark)
	if stored.Record, err = e.blob(&m); err == nil {
		stored.Signature, err = e.sign(stored.Record)
	}
	return stored, err
}
