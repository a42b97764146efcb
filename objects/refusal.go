package objects

import (
	"errors"
	"fmt"
)

// A Refusal is an error that a user can act on.
type Refusal struct {
	Code Code
	// Cause says what is wrong. Users' text appears in it quoted.
	Cause string
	// Next is the step that gets the user going again, mostly a command.
	Next string
	// Detail is further lines, such as a diff or Git's own words.
	Detail string

	// wrapped is a pointer so that comparing two refusals cannot panic, as it
	// would on an error of a type that has no equality.
	wrapped *error
	// paths is a pointer so that refusals stay comparable.
	paths *[]string
}

// Refuse returns a refusal whose cause is formatted as by fmt.Errorf. The
// refusal wraps each error that is formatted with %w.
func Refuse(code Code, format string, args ...any) *Refusal {
	formatted := fmt.Errorf(format, args...)
	refusal := &Refusal{Code: code, Cause: formatted.Error()}
	if _, several := formatted.(interface{ Unwrap() []error }); several {
		return refusal.Because(formatted)
	}
	return refusal.Because(errors.Unwrap(formatted))
}

// Because returns a copy of r that wraps err, and has the same text as r.
func (r *Refusal) Because(err error) *Refusal {
	next := *r
	next.wrapped = nil
	if err != nil {
		next.wrapped = &err
	}
	return &next
}

// Then returns a copy of r with its next step set.
func (r *Refusal) Then(format string, args ...any) *Refusal {
	next := *r
	next.Next = fmt.Sprintf(format, args...)
	return &next
}

// With returns a copy of r with its detail set.
func (r *Refusal) With(detail string) *Refusal {
	next := *r
	next.Detail = detail
	return &next
}

// About returns a copy of r that names the files at fault.
func (r *Refusal) About(paths ...string) *Refusal {
	next := *r
	next.paths = nil
	if len(paths) > 0 {
		next.paths = &paths
	}
	return &next
}

// Paths returns the files at fault, if r names any.
func (r *Refusal) Paths() []string {
	if r.paths == nil {
		return nil
	}
	return *r.paths
}

func (r *Refusal) Error() string { return string(r.Code) + ": " + r.Cause }

// Is reports whether target is r's code.
func (r *Refusal) Is(target error) bool { return r != nil && target == r.Code }

// Unwrap returns the error that led to r, or nil if there is none.
func (r *Refusal) Unwrap() error {
	if r == nil || r.wrapped == nil {
		return nil
	}
	return *r.wrapped
}

// AsRefusal returns the first refusal in err's chain. If there is none, it
// wraps err as a SystemError. It returns nil for nil.
func AsRefusal(err error) *Refusal {
	if err == nil {
		return nil
	}
	if r, ok := errors.AsType[*Refusal](err); ok {
		return r
	}
	return Refuse(SystemError, "%w", err).Then("git pncc doctor")
}
