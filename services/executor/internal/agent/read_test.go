package agent

import (
	"bufio"
	"fmt"
	"strings"
	"testing"
)

func FuzzReadingOnGivesTheWholeFile(f *testing.F) {
	f.Add("one\ntwo\n\nthree", uint8(1))
	f.Add(strings.Repeat("glöckchen", 5)+"\n\xff\x80\x80\x80\x80\x80\x80\x80\x80\x80", uint8(0))
	f.Fuzz(func(t *testing.T, file string, extra uint8) {
		// The notes are told from the content by their bracket.
		file = strings.ReplaceAll(file, "[", "(")
		var whole strings.Builder
		for r, more := (fileRange{}), true; more; {
			part, err := r.read(bufio.NewReader(strings.NewReader(file)), 8+int(extra))
			if err != nil {
				t.Fatal(err)
			}
			var note string
			part, note, more = strings.Cut(part, "[")
			r = fileRange{}
			if _, err := fmt.Sscanf(note, "The line goes on. Read on with offset %d and skip_bytes %d.]", &r.Offset, &r.SkipBytes); err == nil {
				part = strings.TrimSuffix(part, "\n")
			} else {
				_, _ = fmt.Sscanf(note, "There is more. Read on with offset %d.]", &r.Offset)
			}
			if whole.WriteString(part); !strings.HasPrefix(file, whole.String()) || more && part == "" {
				t.Fatalf("read %q of %q", whole.String(), file)
			}
		}
		if whole.String() != file {
			t.Errorf("read only %q of %q", whole.String(), file)
		}
	})
}
