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
}

// Refuse returns a refusal whose cause is formatted as by fmt.Sprintf.
func Refuse(code Code, format string, args ...any) *Refusal {
	return &Refusal{Code: code, Cause: fmt.Sprintf(format, args...)}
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

func (r *Refusal) Error() string { return string(r.Code) + ": " + r.Cause }

// AsRefusal returns the refusal in err's chain, or else err as a SystemError.
// It returns nil for nil.
func AsRefusal(err error) *Refusal {
	if err == nil {
		return nil
	}
	if r, ok := errors.AsType[*Refusal](err); ok {
		return r
	}
	return Refuse(SystemError, "%v", err).Then("git pncc doctor")
}
