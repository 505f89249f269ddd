package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rivo/uniseg"
)

// The most columns that a table gives to a name, and to a sentence.
const (
	nameWidth     = 40
	sentenceWidth = 100
)

// A page is text for a person. Whatever is put on it stays in its cell, or
// indented under its heading, and so cannot pass for Belfry's own words.
type page struct{ text strings.Builder }

func (p *page) linef(format string, args ...any) {
	p.text.WriteString(oneLine(fmt.Sprintf(format, args...)) + "\n")
}

// block adds text of many lines under a heading. With no text, it adds nothing.
func (p *page) block(heading, body string) {
	if body == "" {
		return
	}
	if p.text.Len() > 0 {
		p.linef("")
	}
	p.linef("%s", heading)
	for line := range strings.Lines(strings.TrimRight(body, "\r\n") + "\n") {
		if line != "\n" {
			p.text.WriteString("  ")
		}
		p.text.WriteString(line)
	}
}

// A field is a labelled value. One with no value is left out.
type field struct{ label, value string }

func (p *page) fields(fields ...field) {
	var rows [][]string
	for _, f := range fields {
		if f.value != "" {
			rows = append(rows, []string{f.label + ":", f.value})
		}
	}
	p.align(rows)
}

// align is not text/tabwriter, which takes every character to be one column wide.
func (p *page) align(rows [][]string) {
	widths := map[int]int{}
	for _, row := range rows {
		for i := range row {
			row[i] = cmp.Or(oneLine(row[i]), "-")
			widths[i] = max(widths[i], uniseg.StringWidth(row[i]))
		}
	}
	for _, row := range rows {
		last := len(row) - 1
		for i, cell := range row[:last] {
			p.text.WriteString(cell + strings.Repeat(" ", widths[i]-uniseg.StringWidth(cell)+2))
		}
		p.linef("%s", row[last])
	}
}

// A table says how to show a list of T.
type table[T any] struct {
	header []string
	row    func(T) []string
	// optional columns are shown only if they tell some rows apart.
	optional []string
	// empty stands in for a table with no rows, and says what to do next.
	empty string
}

func (t table[T]) render(p *page, items []T) {
	if len(items) == 0 {
		p.linef("%s", t.empty)
		return
	}
	rows := [][]string{slices.Clone(t.header)}
	for _, item := range items {
		rows = append(rows, t.row(item))
	}
	for _, name := range t.optional {
		rows = dropIfUniform(rows, slices.Index(rows[0], name))
	}
	p.align(rows)
}

// dropIfUniform removes a column in which no two values differ. The first row is the header.
func dropIfUniform(rows [][]string, column int) [][]string {
	var first string
	for _, row := range rows[1:] {
		if first = cmp.Or(first, row[column]); row[column] != "" && row[column] != first {
			return rows
		}
	}
	for i, row := range rows {
		rows[i] = slices.Delete(row, column, column+1)
	}
	return rows
}
