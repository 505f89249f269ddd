package runlog

import (
	"slices"
	"strings"
	"testing"
)

func TestMask(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ secret, text, want string }{
		{"hunter2", "a hunter2 b hunter", "a *** b hunter"},
		{"hunter2\n", "[hunter2]", "[***]"},
		{"abab", "xabababy", "x***y"},
		{`pa"ss\`, `"pa\"ss\\"`, `"***"`},
		{"{\n  \"key\": \"value\"\n}", "{}\t\"key\": \"value\"", "{}\t***"},
	} {
		if got := NewMask(map[string]string{"s": c.secret}).Text(c.text); got != c.want {
			t.Errorf("%q in %q: got %q, want %q", c.secret, c.text, got, c.want)
		}
	}
}

// maskSlowly is the rule, with no regard for speed or for splits.
func maskSlowly(m Mask, text string) string {
	hidden := make([]bool, len(text))
	for _, pattern := range m.patterns {
		for i := range len(text) {
			if strings.HasPrefix(text[i:], string(pattern)) {
				copy(hidden[i:], slices.Repeat([]bool{true}, len(pattern)))
			}
		}
	}
	var out strings.Builder
	for i := range len(text) {
		if !hidden[i] {
			out.WriteByte(text[i])
		} else if i == 0 || !hidden[i-1] {
			out.WriteString(masked)
		}
	}
	return out.String()
}

func checkSplits(t *testing.T, a, b, text string, size int) {
	t.Helper()
	f := filter{Mask: NewMask(map[string]string{"a": a, "b": b})}
	var out []byte
	for piece := range slices.Chunk([]byte(text), size) {
		out = f.pass(out, piece, false)
	}
	if got, want := string(f.pass(out, nil, true)), maskSlowly(f.Mask, text); got != want {
		t.Fatalf("%q and %q in %q, by %d: got %q, want %q", a, b, text, size, got, want)
	}
}

func TestSplitsChangeNothing(t *testing.T) {
	t.Parallel()
	words := []string{""}
	for i := 0; len(words[i]) < 7; i++ {
		words = append(words, words[i]+"a", words[i]+"b")
	}
	for _, a := range words[:31] {
		for _, b := range words[:15] {
			for i, text := range words {
				checkSplits(t, a, b, text, 1+i%3)
			}
		}
	}
}

func FuzzMask(f *testing.F) {
	f.Add("abc", "bcd", "xabcdabx", uint8(1))
	f.Fuzz(func(t *testing.T, a, b, text string, size uint8) { checkSplits(t, a, b, text, 1+int(size)) })
}
