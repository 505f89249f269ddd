package runlog

import (
	"maps"
	"math"
	"slices"
	"strings"
)

const masked = "***"

var anyByte = [4]uint64{math.MaxUint64, math.MaxUint64, math.MaxUint64, math.MaxUint64}

// A Mask hides secrets in text, whether they are plain, escaped or encoded. The zero Mask hides nothing.
type Mask struct {
	// patterns are filed by their first byte.
	patterns *[256][]pattern
	// starts has a bit for each pair of bytes with which a secret can begin.
	starts *[256][4]uint64
}

// NewMask returns a mask for the values of secrets.
func NewMask(secrets map[string]string) Mask {
	if len(secrets) == 0 {
		return Mask{}
	}
	return maskOf(slices.Collect(maps.Values(secrets)))
}

func maskOf(secrets []string) Mask {
	patterns := map[pattern]bool{}
	for _, secret := range secrets {
		if secret = strings.TrimSpace(secret); secret == "" {
			continue
		}
		for _, form := range encodings(secret) {
			patterns[newPattern(form, true)] = true
		}
		for _, text := range append(parts(secret), secret) {
			patterns[newPattern(text, false)] = true
			if len(text) < minLineBytes && text != secret || strings.Contains(secret, "\n") {
				continue
			}
			for _, form := range encodings(strings.TrimSpace(text)) {
				patterns[newPattern(form, true)] = true
			}
		}
	}
	var m Mask
	for p := range patterns {
		if p.text == "" {
			continue
		}
		if m.patterns == nil {
			m.patterns, m.starts = new([256][]pattern), new([256][4]uint64)
			for _, first := range []byte(escapeOpeners) {
				m.starts[first] = anyByte
			}
		}
		first := p.text[0]
		m.patterns[first] = append(m.patterns[first], p)
		if len(p.text) == 1 {
			m.starts[first] = anyByte
			continue
		}
		seconds := p.text[1:2] + escapeOpeners + `'"`
		if p.wrapped || p.text[1] == ' ' {
			seconds += " \t\n\v\f\r"
		}
		for _, second := range []byte(seconds) {
			m.starts[first][second/64] |= 1 << (second % 64)
		}
	}
	return m
}

// Text returns a whole text with its secrets hidden.
func (m Mask) Text(s string) string {
	if m.patterns == nil {
		return s
	}
	return (&Stream{Mask: m}).Pass(s, true)
}

// Start returns the start of a text with its secrets hidden. It leaves out an end that may be the start of one.
func (m Mask) Start(s string) string { return (&Stream{Mask: m}).Pass(s, false) }

// Reach returns the most bytes that a secret can take in a text.
func (m Mask) Reach() (most int) {
	if m.patterns != nil {
		for _, p := range slices.Concat(m.patterns[:]...) {
			most = max(most, p.reach)
		}
	}
	return most
}

// skip returns how many bytes at the start of input cannot begin a secret. It never passes the last one.
func (m Mask) skip(input []byte) (n int) {
	for n+1 < len(input) && m.starts[input[n]][input[n+1]/64]&(1<<(input[n+1]%64)) == 0 {
		n++
	}
	return n
}

// match returns the length of the longest secret at the start of input, or 0, and whether more input could change that.
func (m Mask) match(input []byte) (length int, open bool) {
	try := func(first byte) {
		for _, p := range m.patterns[first] {
			n, undecided := p.match(input)
			length, open = max(length, n), open || undecided
		}
	}
	try(input[0])
	if opensEscape(input[0]) {
		open = open || mayBeUnfinished(input)
		var meanings [4]escape
		for _, e := range unescape(meanings[:0], input) {
			try(e.bytes[0])
		}
	}
	return length, open
}

// A Stream masks a text that arrives in pieces. Each stretch of bytes that belong to secrets
// becomes one mark, however the secrets overlap and wherever the pieces are split.
type Stream struct {
	Mask
	// held is the end of the input so far, which may yet turn out to start a secret.
	held []byte
	// hidden is how much of held belongs to a secret that started before it.
	hidden int
	// marked is whether the output so far ends in a mark.
	marked bool
}

// Pass returns as much of the text as is decided, which with last is all of it.
func (s *Stream) Pass(piece string, last bool) string {
	return string(s.pass(nil, []byte(piece), last))
}

// pass appends to out as much of the input as is decided, which with last is all of it.
func (s *Stream) pass(out, p []byte, last bool) []byte {
	if s.patterns == nil {
		return append(out, p...)
	}
	s.held = append(s.held, p...)
	input := s.held
	// Input is in out, or hidden, up to done.
	done, i := s.hidden, 0
	show := func() {
		if done < i {
			out, done, s.marked = append(out, input[done:i]...), i, false
		}
	}
	for ; i < len(input); i++ {
		i += s.skip(input[i:])
		length, open := s.match(input[i:])
		if open && !last {
			break
		}
		if length == 0 {
			continue
		}
		if show(); !s.marked {
			out, s.marked = append(out, masked...), true
		}
		done = max(done, i+length)
	}
	show()
	s.hidden, s.held = done-i, append(s.held[:0], input[i:]...)
	s.marked = s.marked && !last
	return out
}
