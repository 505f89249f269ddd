package crontab

import (
	"path"
	"regexp"
	"strings"
)

// shellWords splits a command into its words and operators, up to a comment. What is quoted or substituted stays in its word.
func shellWords(command string) (words []string) {
	start := 0
	end := func(at, next int) {
		if start < at {
			words = append(words, command[start:at])
		}
		start = next
	}
	scanned := scanShell(command)
	for i := 0; i < len(command); i++ {
		switch c := command[i]; {
		case c == '#' && i == start:
			return words
		case !scanned[i].ends || scanned[i].substituted:
		case c == '|' || c == ';' || strings.HasPrefix(command[i:], "&&"):
			end(i, i)
			if i+1 < len(command) && command[i+1] == c {
				i++
			}
			end(i+1, i+1)
		case strings.IndexByte(" \t()", c) >= 0:
			end(i, i+1)
		}
	}
	end(len(command), 0)
	return words
}

// shellWithScript is the two words before a command that is given to another shell.
var shellWithScript = regexp.MustCompile(`^(\S*/)?(ba|da|z|k)?sh -\w*c$`)

// hiddenByPipe returns the first program whose failure a pipe would hide, since a pipeline's exit status is its last command's.
func hiddenByPipe(command string) string {
	if strings.Contains(command, "pipefail") {
		return ""
	}
	words, start := shellWords(command), 0
	for i, word := range words {
		if i > 1 && shellWithScript.MatchString(words[i-2]+" "+words[i-1]) && len(word) > 2 && strings.ContainsAny(word[:1], `'"`) {
			if program := hiddenByPipe(word[1 : len(word)-1]); program != "" {
				return program
			}
		}
		if strings.Trim(word, "&|;") != "" {
			continue
		}
		program, _, _ := strings.Cut(nameOf(strings.Join(words[start:i], " ")), " ")
		if base := path.Base(program); word == "|" && base != "echo" && base != "printf" && base != "yes" {
			return program
		}
		start = i + 1
	}
	return ""
}

// A shellByte says how the shell reads one byte of a command.
type shellByte struct {
	// quote is the quotation mark that is open before the byte, if one is.
	quote byte
	// syntax is set on a quotation mark or a backslash that the shell removes.
	syntax bool
	// expands is set where a variable or a command is substituted, and ends where a word does.
	expands, ends bool
	// substituted is set inside a command whose output is substituted, and on what closes it.
	substituted bool
}

// scanShell returns a shellByte for each byte of a command, and one for its end.
func scanShell(command string) []shellByte {
	type substitution struct{ closer, quote byte }
	var (
		open  []substitution
		quote byte
	)
	scanned := make([]shellByte, len(command)+1)
	for i := 0; i < len(command); i++ {
		b, c, rest := &scanned[i], command[i], command[i+1:]
		switch b.quote, b.substituted = quote, len(open) > 0; {
		case quote != 0 && c == quote:
			b.syntax, quote = true, 0
		case quote == '\'':
		case c == '\\' && rest != "" && (quote == 0 || strings.IndexByte("$`\"\\", rest[0]) >= 0):
			b.syntax, i = true, i+1
			scanned[i].quote = quote
		case quote == 0 && len(open) > 0 && c == open[len(open)-1].closer:
			b.ends, quote, open = true, open[len(open)-1].quote, open[:len(open)-1]
		case quote == 0 && len(open) > 0 && c == '(' && command[i-1] != '$':
			b.ends, open = true, append(open, substitution{')', 0})
		case c == '`':
			b.expands, open, quote = true, append(open, substitution{'`', quote}), 0
		case c == '$' && strings.HasPrefix(rest, "("):
			b.expands, open, quote = true, append(open, substitution{')', quote}), 0
		case c == '$':
			b.expands = rest != "" && strings.IndexByte(" \t\"", rest[0]) < 0
		case quote == 0 && (c == '\'' || c == '"'):
			b.syntax, quote = true, c
		case quote == 0:
			b.ends = strings.IndexByte(" \t;&|<>()", c) >= 0
		}
	}
	scanned[len(command)] = shellByte{quote: quote, ends: true}
	return scanned
}
