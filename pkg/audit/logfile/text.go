package logfile

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/belfry-scheduler/belfry/pkg/audit"
)

// headBytes is how much of a file decides its format.
const headBytes = 64 << 10

// A text is a file as UTF-8.
type text struct {
	*bufio.Reader
	name  string
	head  []byte
	meter *meter
}

// A meter limits what the parsers read. They would otherwise hold a record of any length in memory.
type meter struct {
	source io.Reader
	r      *reader
	// last is the latest record that was whole, and pending counts the bytes since.
	last    audit.Source
	pending int
}

func (m *meter) Read(p []byte) (int, error) {
	if err := m.r.ctx.Err(); err != nil {
		return 0, err
	}
	if m.pending > MaxRecordBytes {
		return 0, &Error{Source: audit.Source{File: m.last.File, Line: m.last.Line + 1}, Reason: "a line or record is longer than 1 MiB, or a quote is never closed"}
	}
	if m.r.bytes > m.r.opts.MaxBytes {
		return 0, &Error{Source: audit.Source{File: m.last.File}, Reason: fmt.Sprintf("the files hold more than %d bytes: audit a part", m.r.opts.MaxBytes)}
	}
	if m.r.opts.Progress != nil {
		m.r.opts.Progress(m.r.rows)
	}
	n, err := m.source.Read(p[:min(len(p), headBytes)])
	m.pending, m.r.bytes = m.pending+n, m.r.bytes+int64(n)
	return n, err
}

func (r *reader) open(file File) (*text, error) {
	raw := bufio.NewReaderSize(file, headBytes)
	var plain io.Reader = raw
	magic, err := raw.Peek(2)
	if string(magic) == "\x1f\x8b" {
		plain, err = gzip.NewReader(raw)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	m := &meter{source: transform.NewReader(plain, unicode.BOMOverride(unicode.UTF8.NewDecoder())), r: r, last: audit.Source{File: file.Name}}
	in := &text{Reader: bufio.NewReaderSize(m, headBytes), name: file.Name, meter: m}
	if in.head, err = in.Peek(headBytes); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if text := bytes.TrimSpace(in.head); bytes.IndexByte(text, '\n') < 0 && bytes.IndexByte(text, '\r') >= 0 && bytes.IndexByte(text, 0) < 0 {
		return nil, in.refuse("", "its lines end in a carriage return alone: save it with Unix or Windows line ends")
	}
	in.head = bytes.Clone(in.head)
	return in, nil
}

// reached notes that a record is whole, and returns its place.
func (t *text) reached(line int) audit.Source {
	t.meter.last.Line, t.meter.pending = line, 0
	return t.meter.last
}

func (t *text) blank() bool { return len(t.head) < headBytes && len(bytes.TrimSpace(t.head)) == 0 }

// eachLine passes on the lines that are not blank. Their bytes last until visit returns.
func (t *text) eachLine(visit func(line []byte, at audit.Source) error) error {
	lines := bufio.NewScanner(t)
	lines.Buffer(nil, 4*MaxRecordBytes)
	for n := 1; lines.Scan() && lines.Err() == nil; n++ {
		at := t.reached(n)
		// A crash leaves a run of NULs before a syslog's next line.
		if line := bytes.Trim(lines.Bytes(), " \t\r\x00"); len(line) > 0 {
			if err := visit(line, at); err != nil {
				return err
			}
		}
	}
	return lines.Err()
}

func (t *text) refuse(option, format string, args ...any) error {
	return &Error{Source: audit.Source{File: t.name}, Reason: fmt.Sprintf(format, args...), Option: option}
}

// unknown is the error for a file in none of the formats.
func (t *text) unknown(f *form, other string) error {
	if bytes.IndexByte(t.head, 0) >= 0 {
		return t.refuse("", "is not text: save it as CSV in UTF-8, or compress it with gzip only")
	}
	first, _, _ := bytes.Cut(bytes.TrimSpace(t.head), []byte("\n"))
	return t.refuse(f.option, "is not JSON or %s, and no row names the columns %s; it starts %.80q", other, f.needs(), first)
}
