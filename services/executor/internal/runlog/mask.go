package runlog

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"
)

const (
	masked = "***"
	// minLineBytes keeps a line such as "}" in a secret from hiding every brace.
	minLineBytes = 8
)

// A Mask hides secrets in text. The zero Mask hides nothing.
type Mask struct{ patterns [][]byte }

// NewMask returns a mask for the values of secrets. It also hides each one as it
// looks between quotes, and line by line, since commands indent and rejoin lines.
func NewMask(secrets map[string]string) Mask {
	var forms []string
	for _, value := range secrets {
		value = strings.TrimSpace(value)
		quoted := strconv.Quote(value)
		forms = append(forms, value, quoted[1:len(quoted)-1])
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); len(line) >= minLineBytes {
				forms = append(forms, line)
			}
		}
	}
	slices.Sort(forms)
	var m Mask
	for _, form := range slices.Compact(forms) {
		if form != "" {
			m.patterns = append(m.patterns, []byte(form))
		}
	}
	return m
}

// Text returns a whole text with its secrets hidden.
func (m Mask) Text(s string) string {
	if len(m.patterns) == 0 {
		return s
	}
	f := filter{Mask: m}
	return string(f.pass(nil, []byte(s), true))
}

// A filter masks a stream. Each stretch of bytes that belong to secrets becomes
// one mark, however the secrets overlap and wherever the writes are split.
type filter struct {
	Mask
	// held is the end of the input so far, which may yet turn out to start a secret.
	held []byte
	// hidden is how much of held belongs to a secret that started before it.
	hidden int
	// marked is whether the output so far ends in a mark.
	marked bool
	spans  []span
}

type span struct{ start, end int }

// pass appends to out as much of the input as is decided, which with last is all of it.
func (f *filter) pass(out, p []byte, last bool) []byte {
	if len(f.patterns) == 0 {
		return append(out, p...)
	}
	f.held = append(f.held, p...)
	input := f.held
	decided := len(input)
	if !last {
		decided = f.undecidedFrom(input)
	}
	done := 0
	for _, secret := range f.find(input) {
		if secret.start >= decided {
			break
		}
		if secret.start > done {
			out, f.marked = append(out, input[done:secret.start]...), false
		}
		if !f.marked {
			out, f.marked = append(out, masked...), true
		}
		done = max(done, secret.end)
	}
	if done < decided {
		out, f.marked = append(out, input[done:decided]...), false
	}
	if decided > 0 {
		f.hidden = max(0, done-decided)
	}
	f.held = append(f.held[:0], input[decided:]...)
	return out
}

// find returns where the secrets are, in order.
func (f *filter) find(input []byte) []span {
	f.spans = f.spans[:0]
	if f.hidden > 0 {
		f.spans = append(f.spans, span{0, f.hidden})
	}
	for _, pattern := range f.patterns {
		for from, first := 0, len(f.spans); ; {
			i := bytes.Index(input[from:], pattern)
			if i < 0 {
				break
			}
			match := span{from + i, from + i + len(pattern)}
			if last := len(f.spans) - 1; last >= first && match.start <= f.spans[last].end {
				f.spans[last].end = match.end
			} else {
				f.spans = append(f.spans, match)
			}
			from = match.start + 1
		}
	}
	slices.SortFunc(f.spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	return f.spans
}

// undecidedFrom returns where the longest end of input starts that more input could make a secret.
func (m Mask) undecidedFrom(input []byte) int {
	earliest := len(input)
	for _, pattern := range m.patterns {
		for i := max(0, len(input)-len(pattern)+1); i < earliest; i++ {
			if input[i] == pattern[0] && bytes.HasPrefix(pattern, input[i:]) {
				earliest = i
			}
		}
	}
	return earliest
}
