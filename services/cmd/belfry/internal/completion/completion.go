// Package completion completes a command line from its grammar.
package completion

import (
	"embed"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

//go:embed belfry.*
var scripts embed.FS

// Script returns what a shell must load, or nothing for a shell that has none.
func Script(shell string) string {
	script, _ := scripts.ReadFile("belfry." + shell)
	return string(script)
}

// A Candidate is a word that may be typed.
type Candidate struct{ Word, Help string }

// Candidates returns what the last of the words may become. Where it returns none, shells offer files.
func Candidates(command *kong.Node, words []string) []Candidate {
	if len(words) == 0 {
		return nil
	}
	typed, arguments := words[len(words)-1], 0
	// awaited is the flag whose value comes next.
	var awaited *kong.Flag
	for _, word := range words[:len(words)-1] {
		child := slices.IndexFunc(command.Children, func(c *kong.Node) bool { return c.Name == word || slices.Contains(c.Aliases, word) })
		switch {
		case word == "=":
			// Bash makes three words of --flag=value.
		case awaited != nil:
			awaited = nil
		case strings.HasPrefix(word, "-"):
			awaited = flagWithValue(command, word)
		case child >= 0:
			command = command.Children[child]
		default:
			arguments++
		}
	}

	var all []Candidate
	switch name, _, joined := strings.Cut(typed, "="); {
	case awaited != nil:
		all, typed = choices(awaited.Value, ""), strings.TrimPrefix(typed, "=")
	case joined && flagWithValue(command, name) != nil:
		all = choices(flagWithValue(command, name).Value, name+"=")
	case strings.HasPrefix(typed, "-"):
		for _, flag := range slices.Concat(command.AllFlags(true)...) {
			all = append(all, Candidate{"--" + flag.Name, flag.Help})
		}
	case arguments < len(command.Positional):
		all = choices(command.Positional[arguments], "")
	default:
		for _, child := range command.Children {
			if !child.Hidden {
				all = append(all, Candidate{child.Name, child.Help})
			}
		}
	}
	return slices.DeleteFunc(all, func(c Candidate) bool { return !strings.HasPrefix(c.Word, typed) })
}

// flagWithValue returns the flag that word names, unless that is a switch.
func flagWithValue(command *kong.Node, word string) *kong.Flag {
	for _, flag := range slices.Concat(command.AllFlags(false)...) {
		if (word == "--"+flag.Name || word == "-"+string(flag.Short)) && !flag.IsBool() {
			return flag
		}
	}
	return nil
}

func choices(value *kong.Value, prefix string) (all []Candidate) {
	for _, choice := range value.EnumSlice() {
		if choice != "" {
			all = append(all, Candidate{Word: prefix + choice})
		}
	}
	return all
}
