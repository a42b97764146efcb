package attempt

import (
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// pullForSigners is the first thing to try about a key that the policy does not list.
const pullForSigners = "git pull, in case the signers have changed, and repeat the request"

// checkNoUntrustedAttempt refuses a new attempt at a run that someone whom the policy does
// not list has claimed or made. That is often a colleague whom a later commit adds, and
// their command has its effect all the same.
func (f *lookup) checkNoUntrustedAttempt() error {
	if !f.ask.Request.Kind.Commits() || !f.ask.Policy.HasSigners() {
		return nil
	}
	anyones, err := verify.Reader{Store: f.reader.Store}.Key(f.tips, f.ask.Request.Key)
	if err != nil {
		return err
	}
	for _, s := range anyones.Sessions {
		if s.Attempt() > f.judgement.Attempts && s.Err == nil && Counts(s.Verdict()) {
			return objects.Refuse(objects.UntrustedReceipt,
				"session %s has claimed or run this request, and no signer in HEAD's policy vouches for it", s.ID).
				Then("%s; or add --force to run it regardless", pullForSigners)
		}
	}
	return nil
}
