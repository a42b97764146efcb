package cli

import (
	"runtime"
	"runtime/debug"
)

// collectLate puts the first garbage collection off until the heap has 24 MB, and not 4. Most
// calls that run or replay checks end before that. The others are collected as usual from then on.
func collectLate() {
	usual := debug.SetGCPercent(600)
	runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
