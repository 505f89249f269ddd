package logfile

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/belfry-scheduler/belfry/pkg/audit"
)

// maxTitleLines is how far down a header is looked for.
const maxTitleLines = 50

// A header is the line of a CSV file that names its columns.
type header struct {
	layout
	names     []string
	comma     rune
	line, end int
}

func csvReader(r io.Reader, comma rune) *csv.Reader {
	rows := csv.NewReader(r)
	rows.Comma, rows.FieldsPerRecord, rows.TrimLeadingSpace, rows.ReuseRecord = comma, -1, comma != '\t', true
	return rows
}

func findHeader(head []byte, f *form) (h header, found bool) {
	for line := range bytes.Lines(head) {
		if h.line, h.end = h.line+1, h.end+len(line); h.line > maxTitleLines {
			break
		}
		for _, h.comma = range ",;\t|" {
			h.names, _ = csvReader(bytes.NewReader(line), h.comma).Read() // A line that is not CSV is not the header.
			if h.layout = f.layout(h.names); h.complete {
				return h, true
			}
		}
	}
	return h, false
}

func (r *reader) readCSV(in *text, f *form, h header, take func(row, audit.Source) error) error {
	if h.twice != "" {
		return in.refuse("", "two columns are named %.40q", h.twice)
	}
	if r.noteAliases(in, f, h.layout, h.names); h.line > 1 {
		r.assume("In %s, the table starts at line %d.", in.name, h.line)
	}
	if _, err := in.Discard(h.end); err != nil {
		return err
	}
	names := h.row(h.names)
	for rows := csvReader(in.Reader, h.comma); ; {
		cells, err := rows.Read()
		if err == io.EOF { //nolint:errorlint // A reader's end is never wrapped.
			return nil
		}
		if err != nil {
			broken, ok := errors.AsType[*csv.ParseError](err)
			if !ok {
				return err
			}
			if err = broken.Err; broken.Line > broken.StartLine {
				err = fmt.Errorf("%w, which spoils all up to line %d", err, h.line+broken.Line)
			}
			if err := r.settle(in.reached(h.line+broken.StartLine), err); err != nil {
				return err
			}
			continue
		}
		line, _ := rows.FieldPos(0)
		at, fields := in.reached(h.line+line), h.row(cells)
		switch {
		// Files that were joined repeat their header.
		case fields[1] == "" && (!filled(cells) || strings.HasPrefix(cells[0], "#")), fields[1] == names[1]:
			continue
		case len(cells) > len(h.names) && filled(cells[len(h.names):]):
			err = fmt.Errorf("the row has %d fields and the header %d: quote a value that holds %q", len(cells), len(h.names), h.comma)
		default:
			err = take(fields, at)
		}
		if err := r.settle(at, err); err != nil {
			return err
		}
	}
}

func filled(cells []string) bool {
	return slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
}
