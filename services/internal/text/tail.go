package text

// A Tail keeps the end of a stream, however long it is.
type Tail struct {
	// Keep is how many bytes are kept.
	Keep int
	// Cut is set once earlier bytes have been dropped.
	Cut bool

	kept []byte
}

// Write never fails.
func (t *Tail) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p...)
	if over := len(t.kept) - t.Keep; over > 0 {
		t.kept, t.Cut = t.kept[over:], true
	}
	return len(p), nil
}

// String returns the bytes as they came, so it may start within a character.
func (t *Tail) String() string { return string(t.kept) }
