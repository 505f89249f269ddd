// Package text makes what models and commands print fit to store and to show.
package text

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// SummaryLength is the most characters in a run's summary, the ellipsis aside.
const SummaryLength = 120

// Clean replaces NUL and invalid UTF-8, which PostgreSQL refuses, with U+FFFD.
func Clean(s string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "\uFFFD")
}

// Summary returns the start of s as one line, cut at a word where there is one to cut at.
func Summary(s string) string {
	line := []rune(strings.Join(strings.Fields(Clean(s)), " "))
	if len(line) <= SummaryLength {
		return string(line)
	}
	for i := SummaryLength; i > SummaryLength/2; i-- {
		if line[i] == ' ' {
			return string(line[:i]) + "…"
		}
	}
	cut := SummaryLength
	for cut > 1 && continuesCharacter(line[cut-1], line[cut]) {
		cut--
	}
	return string(line[:cut]) + "…"
}

// continuesCharacter reports whether people see r as part of the character before it.
func continuesCharacter(before, r rune) bool {
	const joiner = '\u200d'
	return before == joiner || r == joiner || unicode.In(r, unicode.M, unicode.Sk)
}

// Clip keeps the head and tail of s, about limit bytes in all, and says how much it left out.
func Clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	head, tail := limit/2, len(s)-limit/2
	for head > 0 && !utf8.RuneStart(s[head]) {
		head--
	}
	for tail < len(s) && !utf8.RuneStart(s[tail]) {
		tail++
	}
	return fmt.Sprintf("%s\n[… %d bytes left out …]\n%s", s[:head], tail-head, s[tail:])
}
