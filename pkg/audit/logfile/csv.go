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
	r.sawDecimalComma = false
	r.decimalCommas = h.comma == ';'
	visit := func(cells []string, line int) (err error) {
		at, fields := in.reached(line), h.row(cells)
		switch {
		// Files that were joined repeat their header.
		case fields[1] == "" && (!filled(cells) || strings.HasPrefix(cells[0], "#") || strings.HasPrefix(cells[0], "```")), fields[1] == names[1]:
			return nil
		case fields[1] == "" && slices.Contains([]string{"total", "totals", "grandtotal", "sum"}, fold(cells[0])):
			r.assume("%s was taken for a row of totals.", at.Place())
			return nil
		case len(cells) > len(h.names) && filled(cells[len(h.names):]):
			err = fmt.Errorf("the row has %d fields and the header %d: quote a value that holds %q", len(cells), len(h.names), h.comma)
		default:
			err = take(fields, at)
		}
		return r.settle(at, err)
	}
	line, err := plainRows(in, h, visit)
	if err != nil {
		return err
	}
	return r.quotedRows(in, h.comma, line, visit)
}

// plainRows splits whole blocks of lines for as long as they hold no quote, in half the
// time that encoding/csv takes. It returns the number of the last line that it read.
func plainRows(in *text, h header, visit func(cells []string, line int) error) (line int, _ error) {
	var cells []string
	for line = h.line; ; {
		block, err := in.Peek(headBytes)
		if err != nil && !errors.Is(err, io.EOF) {
			return line, err
		}
		if block = block[:bytes.LastIndexByte(block, '\n')+1]; len(block) == 0 || bytes.IndexByte(block, '"') >= 0 {
			return line, nil
		}
		for rows, start, i := string(block), 0, 0; i < len(rows); i++ {
			if c := rune(rows[i]); c == h.comma {
				cells, start = append(cells, rows[start:i]), i+1
			} else if c == '\n' {
				cells, start, line = append(cells, rows[start:i]), i+1, line+1
				if err := visit(cells, line); err != nil {
					return line, err
				}
				cells = cells[:0]
			}
		}
		_, _ = in.Discard(len(block)) // They are in the buffer.
	}
}

func (r *reader) quotedRows(in *text, comma rune, before int, visit func(cells []string, line int) error) error {
	for rows := csvReader(in.Reader, comma); ; {
		cells, err := rows.Read()
		if err == nil {
			line, _ := rows.FieldPos(0)
			err = visit(cells, before+line)
		} else if broken, ok := errors.AsType[*csv.ParseError](err); ok {
			if err = broken.Err; broken.Line > broken.StartLine {
				err = fmt.Errorf("%w, which spoils all up to line %d", err, before+broken.Line)
			}
			err = r.settle(in.reached(before+broken.StartLine), err)
		} else if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func filled(cells []string) bool {
	return slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
}
