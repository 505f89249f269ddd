package sso

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/belfry-scheduler/belfry/services/internal/fault"
)

// maxNameLength leaves room for a number after a name that is taken.
const maxNameLength = fault.MaxNameLength - 20

// claims are what a provider says of a person.
type claims map[string]any

func (c claims) text(name string) string {
	value, _ := c[name].(string)
	return value
}

// list reads a claim that is a list of strings, or one string.
func (c claims) list(name string) (values []string) {
	items, isList := c[name].([]any)
	if !isList {
		items = []any{c[name]}
	}
	for _, item := range items {
		if value, ok := item.(string); ok && value != "" {
			values = append(values, value)
		}
	}
	return values
}

// verifiedEmail returns nothing for an address that the person has only claimed. Some providers send the flag as a string.
func (c claims) verifiedEmail() string {
	if c["email_verified"] == true || c["email_verified"] == "true" {
		return lowerASCII(c.text("email"))
	}
	return ""
}

// lowerASCII leaves other letters alone, since some of them have an ASCII letter as their lower case.
func lowerASCII(s string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return r
		}
		return unicode.ToLower(r)
	}, s)
}

// name returns something that is fit to be a user's name.
func (c claims) name() string {
	fit := func(claim string) string {
		words := strings.FieldsFunc(c.text(claim), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
		return fmt.Sprintf("%.*s", maxNameLength, strings.Join(words, " "))
	}
	return cmp.Or(fit("preferred_username"), fit("email"), fit("name"), fit("sub"), "user")
}
