// Package clock tells the time as records store it, and waits.
package clock

import (
	"context"
	"math/rand/v2"
	"time"

	"example.com/git-pncc/objects"
)

// Now is the present time.
func Now() objects.Time { return objects.At(time.Now()) }

// Pause waits for about d. The time varies, so that rivals do not stay in step.
// If ctx ends first, it returns the cause.
func Pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d/2 + rand.N(d)):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
