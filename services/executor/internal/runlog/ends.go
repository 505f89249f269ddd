package runlog

import (
	"fmt"
	"unicode/utf8"
)

// endBytes is how much a run's result keeps of each end of a stream.
const endBytes = 32 << 10

// ends keeps the head and tail of a stream.
type ends struct {
	head, tail []byte
	total      int64
}

func (e *ends) add(p []byte) {
	e.total += int64(len(p))
	room := min(len(p), endBytes-len(e.head))
	e.head, p = append(e.head, p[:room]...), p[room:]
	// The tail grows to twice its size before it is moved down, so that small writes stay cheap.
	if len(e.tail)+len(p) > 2*endBytes {
		p = p[max(0, len(p)-endBytes):]
		e.tail = append(e.tail[:0], e.tail[len(e.tail)-(endBytes-len(p)):]...)
	}
	e.tail = append(e.tail, p...)
}

func (e *ends) String() string {
	if e.total <= 2*endBytes {
		return string(e.head) + string(e.tail)
	}
	head, tail := e.head[:wholeCharacters(e.head)], e.tail[len(e.tail)-endBytes:]
	for range utf8.UTFMax - 1 {
		if !utf8.RuneStart(tail[0]) {
			tail = tail[1:]
		}
	}
	return fmt.Sprintf("%s\n[… %d bytes left out …]\n%s", head, e.total-int64(len(head)+len(tail)), tail)
}

// wholeCharacters returns the length of p without any unfinished character at its end.
func wholeCharacters(p []byte) int {
	for i := len(p) - 1; i >= max(0, len(p)-utf8.UTFMax+1); i-- {
		if utf8.RuneStart(p[i]) && !utf8.FullRune(p[i:]) {
			return i
		}
	}
	return len(p)
}
