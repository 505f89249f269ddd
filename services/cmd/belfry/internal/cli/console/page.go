package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rivo/uniseg"
)

// The most columns that a table gives to a name, and to a sentence.
const (
	NameWidth     = 40
	SentenceWidth = 100
)

// A Page is text for a person. Whatever is put on it stays in its cell, or
// indented under its heading, and so cannot pass for Belfry's own words.
type Page struct{ Text strings.Builder }

// Linef adds a line.
func (p *Page) Linef(format string, args ...any) {
	p.Text.WriteString(OneLine(fmt.Sprintf(format, args...)) + "\n")
}

// Block adds text of many lines under a heading. With no text, it adds nothing.
func (p *Page) Block(heading, body string) {
	if body == "" {
		return
	}
	if p.Text.Len() > 0 {
		p.Linef("")
	}
	p.Linef("%s", heading)
	for line := range strings.Lines(strings.TrimRight(body, "\r\n") + "\n") {
		if line != "\n" {
			p.Text.WriteString("  ")
		}
		p.Text.WriteString(line)
	}
}

// Lines returns a line for each item, as the body of a block.
func Lines[T any](items []T, say func(T) string) string {
	var lines strings.Builder
	for _, item := range items {
		lines.WriteString(OneLine(say(item)) + "\n")
	}
	return lines.String()
}

// A Field is a label and its value.
type Field [2]string

// Fields adds aligned labels and values, without those that are empty.
func (p *Page) Fields(fields ...Field) {
	var rows [][]string
	for _, f := range fields {
		if label, value := f[0], f[1]; value != "" {
			rows = append(rows, []string{label + ":", value})
		}
	}
	p.align(rows)
}

// align is not text/tabwriter, which takes every character to be one column wide.
func (p *Page) align(rows [][]string) {
	widths := map[int]int{}
	for _, row := range rows {
		for i := range row {
			row[i] = cmp.Or(OneLine(row[i]), "-")
			widths[i] = max(widths[i], uniseg.StringWidth(row[i]))
		}
	}
	for _, row := range rows {
		last := len(row) - 1
		for i, cell := range row[:last] {
			p.Text.WriteString(cell + strings.Repeat(" ", widths[i]-uniseg.StringWidth(cell)+2))
		}
		p.Linef("%s", row[last])
	}
}

// A Table says how to show a list of T.
type Table[T any] struct {
	Header []string
	Row    func(T) []string
	// Entry, if set, shows an item on lines of its own, in place of a row.
	Entry func(*Page, T)
	// Optional columns are shown only if they tell some rows apart.
	Optional []string
	// Empty stands in for a table with no rows, and says what to do next.
	Empty string
}

// Render adds the table to a page.
func (t Table[T]) Render(p *Page, items []T) {
	if len(items) == 0 {
		p.Linef("%s", t.Empty)
		return
	}
	if t.Entry != nil {
		for _, item := range items {
			t.Entry(p, item)
		}
		return
	}
	rows := [][]string{slices.Clone(t.Header)}
	for _, item := range items {
		rows = append(rows, t.Row(item))
	}
	for _, name := range t.Optional {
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
