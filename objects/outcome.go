package objects

import "cmp"

// A Status says whether a command succeeded.
type Status string

// The statuses of a receipt.
const (
	Succeeded Status = "SUCCEEDED"
	Failed    Status = "FAILED"
)

// Skipped is reported for a check whose platforms or signers rule this machine
// out. Nothing ran, so no receipt has this status.
const Skipped Status = "SKIPPED"

// A Failure says why a command failed. Nothing else about the cause is stored.
type Failure struct {
	Code      Code `json:"code"`
	Retryable bool `json:"retryable"`
}

// WasKilled reports whether an exit code is that of a command which SIGKILL or SIGTERM
// ended. Those come from outside it, as when the system is short of memory.
func WasKilled(exitCode int) bool {
	const bySIGKILL, bySIGTERM = 128 + 9, 128 + 15
	return exitCode == bySIGKILL || exitCode == bySIGTERM
}

// Usage is what an agent reported that it consumed. InputTokens counts all
// input, the cached part included.
type Usage struct {
	CachedTokens int64 `json:"cached_tokens,omitzero"`
	CostMicroUSD int64 `json:"cost_micro_usd,omitzero"`
	InputTokens  int64 `json:"input_tokens,omitzero"`
	OutputTokens int64 `json:"output_tokens,omitzero"`
}

// Plus returns the sum of two usages, each of which may be nil. The sum is nil
// if both are.
func (u *Usage) Plus(other *Usage) *Usage {
	if u == nil || other == nil {
		return cmp.Or(u, other)
	}
	// A sum that is cut off at the limit still fits in a record.
	add := func(a, b int64) int64 { return min(a+b, MaxInteger) }
	return &Usage{
		CachedTokens: add(u.CachedTokens, other.CachedTokens),
		CostMicroUSD: add(u.CostMicroUSD, other.CostMicroUSD),
		InputTokens:  add(u.InputTokens, other.InputTokens),
		OutputTokens: add(u.OutputTokens, other.OutputTokens),
	}
}

// OrNil returns nil if nothing was used, because a record then has no usage.
func (u Usage) OrNil() *Usage {
	if u == (Usage{}) {
		return nil
	}
	return &u
}

// Valid reports whether a record can hold u. It can hold nil.
func (u *Usage) Valid() bool {
	return u == nil || min(u.CachedTokens, u.CostMicroUSD, u.InputTokens, u.OutputTokens) >= 0 &&
		max(u.CachedTokens, u.CostMicroUSD, u.InputTokens, u.OutputTokens) <= MaxInteger
}

func validOutcome(status Status, exitCode int, failure *Failure) bool {
	if status == Succeeded {
		return exitCode == 0 && failure == nil
	}
	return status == Failed && 1 <= exitCode && exitCode <= 255 && failure != nil && failure.Code.Valid()
}
