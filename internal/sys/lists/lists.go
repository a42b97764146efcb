// Package lists has what the standard library's slices lacks.
package lists

import (
	"cmp"
	"slices"
)

// Map returns what f makes of each item.
func Map[T, U any](items []T, f func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}

// Set returns a sorted copy of items without repeats.
func Set[T cmp.Ordered](items []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}

// Distinct returns the items in their order, without any that an earlier one repeats.
func Distinct[T comparable](items []T) (kept []T) {
	seen := make(map[T]bool, len(items))
	for _, item := range items {
		if !seen[item] {
			seen[item] = true
			kept = append(kept, item)
		}
	}
	return kept
}

// Filter returns a copy of items with only those that keep accepts.
func Filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}
