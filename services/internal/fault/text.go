package fault

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxNameLength is the most characters in the name of anything.
const MaxNameLength = 200

// Name trims *name, and refuses one that is empty, too long or not one line of text.
func Name(field string, name *string) error {
	*name = strings.TrimSpace(*name)
	if n := utf8.RuneCountInString(*name); n == 0 || n > MaxNameLength {
		return Invalid(field, "must have 1 to %d characters, not %d", MaxNameLength, n)
	}
	if strings.ContainsFunc(*name, unicode.IsControl) {
		return Invalid(field, "must be one line, with no control characters")
	}
	return nil
}

// MaxBytes refuses a text that is too long.
func MaxBytes(field, text string, limit int) error {
	if len(text) > limit {
		return Invalid(field, "must be at most %d bytes, not %d", limit, len(text))
	}
	return nil
}

// Required refuses a text that is blank or too long.
func Required(field, text string, limit int) error {
	if strings.TrimSpace(text) == "" {
		return Invalid(field, "must not be empty")
	}
	return MaxBytes(field, text, limit)
}
