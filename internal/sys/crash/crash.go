//go:build !crashpoints

// Package crash marks the places where the crash sweep kills the program. In
// a normal build a mark is an empty function, and there is no switch.
package crash

// Point marks a place just before or after an effect on the outside world.
func Point() {}
