package schedule

import (
	"fmt"
	"strconv"
)

// wholeExpression is the field of an error that no single cron field caused.
const wholeExpression = "expression"

// maxQuoted is the most bytes of a user's input that an error repeats.
const maxQuoted = 64

// An Error says which part of a schedule is wrong, and why.
type Error struct {
	// Field is "expression", "timezone" or "dialect"; a cron field: "second",
	// "minute", "hour", "day of month", "month" or "day of week"; or, from an
	// [Editor], "editor_mode" or a path such as "editor_payload.every".
	Field string
	// Reason is fit to show to the user. Input in it is quoted and escaped.
	Reason string
}

// Error returns the field and the reason, joined by a colon.
func (e *Error) Error() string { return e.Field + ": " + e.Reason }

func errorf(field, format string, args ...any) error {
	return &Error{Field: field, Reason: fmt.Sprintf(format, args...)}
}

func quote(input string) string {
	if len(input) > maxQuoted {
		return strconv.Quote(input[:maxQuoted]) + "..."
	}
	return strconv.Quote(input)
}
