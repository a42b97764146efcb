package agent

import (
	"strings"

	"example.com/git-pncc/objects"
)

// messageLimit is how much of a message is searched for the cause of a failure.
// The rest of a long message may quote the request.
const messageLimit = 4096

// A phrase is the words, in lower case, that an agent uses for one cause of failure.
type phrase struct {
	words string
	code  objects.Code
}

// classify names a failure that an agent has reported, from the provider's
// HTTP status (0 if unknown) and the message. The message comes first because
// one status has several causes: 429 is both a rate limit and an empty account.
func classify(status int64, message string, phrases []phrase) *objects.Failure {
	message = strings.ToLower(message[:min(len(message), messageLimit)])
	for _, p := range phrases {
		if status != 401 && strings.Contains(message, p.words) {
			return failure(p.code)
		}
	}
	switch {
	case status == 401, status == 403:
		return failure(objects.ProviderAuth)
	case status == 402:
		return failure(objects.ProviderQuota)
	case status == 413:
		return failure(objects.ProviderContextLength)
	case status == 429:
		return failure(objects.ProviderRateLimited)
	case status == 408, status/100 == 5:
		return failure(objects.ProviderUnavailable)
	}
	return failure(objects.ProviderError)
}

func failure(code objects.Code) *objects.Failure {
	return &objects.Failure{
		Code:      code,
		Retryable: code == objects.ProviderRateLimited || code == objects.ProviderUnavailable,
	}
}
