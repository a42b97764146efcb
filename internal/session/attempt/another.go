package attempt

import (
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// AskAnother reports whether a run with this evidence would get a new attempt
// now. The owner names the caller's claims, and may be empty.
func (a Attempts) AskAnother(evidence *verify.Evidence, owner string) bool {
	judgement := verify.Judge(evidence)
	s := situation{judgement: judgement, attempts: a, ended: endedSessions(evidence, &Arbiter{Owner: owner})}
	if judgement.Session != nil {
		s.fingerprint = judgement.Session.Fingerprint()
	}
	return decide(s) == startAttempt
}

// Following asks for the one attempt that follows those that j has judged. If
// another process has made that attempt meanwhile, it asks for none.
func Following(j verify.Judgement) Attempts {
	if !Counts(j.Verdict) {
		return Attempts{Max: 1}
	}
	code := refusalCodes[j.Verdict]
	if j.Verdict == verify.Bound {
		code = j.Session.Receipt.Code()
	}
	return Attempts{RetryOn: []objects.Code{code}, Max: j.Attempts + 1}
}
