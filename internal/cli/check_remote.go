package cli

import (
	"errors"

	"example.com/git-pncc/internal/check"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// fetchPasses fetches the remote's receipts for the requests, if there is a remote,
// and returns the function that sends it ours. A remote that is away or refuses
// is only a warning, since the checks can do without it.
func (o *checkOptions) fetchPasses(c *call, requests []checkRequest) (share func(), err error) {
	var keys []objects.Key
	for _, r := range requests {
		if r.err == nil && o.sharesUnder(r.Policy) {
			keys = append(keys, check.Keys(c.repo, r.Checks)...)
		}
	}
	return o.fetchKeys(c, keys)
}

// sharesUnder reports whether the checks of a policy use the remote. Those of one
// without a version never go by pncc.remote.
func (o *checkOptions) sharesUnder(p *verify.Policy) bool {
	return o.remote != "" && (o.remoteOrigin == commandLine || p.Rules.Version != policy.Unversioned)
}

// fetchKeys is fetchPasses for these keys.
func (o *checkOptions) fetchKeys(c *call, keys []objects.Key) (share func(), err error) {
	if len(keys) == 0 {
		return func() {}, nil
	}
	remote, err := c.remote(o.remote)
	if err != nil {
		return nil, err
	}
	sink := c.notices()
	if err := remote.FetchKeys(c.ctx, keys...); err != nil {
		sink.Warn("the passes on "+remote.Name+" cannot be fetched", err)
		if errors.Is(err, objects.RemoteUnavailable) {
			return func() {}, nil
		}
	}
	return func() {
		if c.ctx.Err() != nil {
			return
		}
		if err := remote.PushKeys(c.ctx, keys...); err != nil {
			sink.Warn("the passes are safe here, but not sent to "+remote.Name, err)
		}
	}, nil
}
