package cli

import (
	"context"
	"errors"

	"example.com/git-pncc/internal/check"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// fetchPasses fetches the remote's receipts for the requests, if there is a remote,
// and returns the function that sends it ours. A remote that is away or refuses
// is only a warning, since the checks can do without it.
func (o *checkOptions) fetchPasses(
	ctx context.Context, out *output, store *refs.Store, requests []checkRequest,
) (share func(), err error) {
	var keys []objects.Key
	for _, r := range requests {
		if r.err == nil && o.remote != "" {
			keys = append(keys, check.Keys(store.Repo, r.Checks)...)
		}
	}
	return o.fetchKeys(ctx, out, store, keys)
}

// fetchKeys is fetchPasses for these keys.
func (o *checkOptions) fetchKeys(
	ctx context.Context, out *output, store *refs.Store, keys []objects.Key,
) (share func(), err error) {
	if len(keys) == 0 {
		return func() {}, nil
	}
	remote, err := openRemote(out, store, o.remote)
	if err != nil {
		return nil, err
	}
	sink := out.notices()
	if err := remote.FetchKeys(ctx, keys...); err != nil {
		sink.Warn("the passes on "+remote.Name+" cannot be fetched", err)
		if errors.Is(err, objects.RemoteUnavailable) {
			return func() {}, nil
		}
	}
	return func() {
		if ctx.Err() != nil {
			return
		}
		if err := remote.PushKeys(ctx, keys...); err != nil {
			sink.Warn("the passes are safe here, but not sent to "+remote.Name, err)
		}
	}, nil
}
