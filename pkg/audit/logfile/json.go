package logfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"

	"github.com/belfry-scheduler/belfry/pkg/audit"
)

const (
	// maxWrapping bounds the objects around a list of rows.
	maxWrapping = 32
	maxKeys     = 10_000
)

type object map[string]json.RawMessage

var (
	jsonStart = regexp.MustCompile(`^\s*(\{|\[\s*[{\[\]"])`)
	// jsonLines goes by the start of the second line, so that a broken first line is only a bad row.
	jsonLines = regexp.MustCompile(`^\s*\{[^\n]*[^\s\[,][ \t\r]*\n\s*\{`)
)

// text returns a value as it would stand in a CSV file.
func (o object) text(key string) string {
	raw := o[key]
	if len(raw) > 1 && raw[0] == '"' && bytes.IndexByte(raw, '\\') < 0 {
		return string(raw[1 : len(raw)-1])
	}
	var s string
	if len(raw) > 0 && (raw[0] == '"' || raw[0] == 'n') && json.Unmarshal(raw, &s) == nil {
		return s
	}
	return string(raw)
}

// A jsonFile finds the rows in JSON Lines, in a list, or in the objects that wrap a list.
type jsonFile struct {
	*reader
	in   *text
	form *form
	take func(row, audit.Source) error
	// Rows mostly have the keys of the row before, whose layout then serves again.
	keys   []string
	layout layout

	decoder *json.Decoder
	// Lines have been counted up to the offset counted, which is on line. What the decoder has read beyond that is in unread.
	unread  bytes.Buffer
	counted int64
	line    int
}

func (r *reader) readJSON(in *text, f *form, take func(row, audit.Source) error) error {
	j := &jsonFile{reader: r, in: in, form: f, take: take, line: 1}
	if jsonLines.Match(in.head) {
		return in.eachLine(j.value)
	}
	j.decoder = json.NewDecoder(io.TeeReader(in, &j.unread))
	j.decoder.UseNumber()
	for {
		first, err := j.decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			_, err = j.walk(first, 0)
		}
		if _, broken := errors.AsType[*json.SyntaxError](err); broken || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return &Error{Source: j.place(0), Reason: "the JSON is broken or cut short from here on: " + err.Error()}
		} else if err != nil {
			return err
		}
	}
}

// place returns the line of the byte that is back bytes before the decoder's position.
func (j *jsonFile) place(back int) audit.Source {
	offset := max(j.counted, j.decoder.InputOffset()-int64(back))
	j.line += bytes.Count(j.unread.Next(int(offset-j.counted)), []byte("\n"))
	j.counted = offset
	return j.in.reached(j.line)
}

// A holding is the most telling list that a value has in it.
type holding int

const (
	noList holding = iota
	emptyList
	// otherList has objects or lists, none of which is a row. An empty list beside it is no sign of an empty log.
	otherList
	rowList
)

// walk reads the value that starts with first, and reports what list it held.
func (j *jsonFile) walk(first json.Token, depth int) (held holding, err error) {
	at := j.place(0)
	switch {
	case depth > maxWrapping:
		return noList, &Error{Source: at, Reason: fmt.Sprintf("the JSON is nested more than %d deep", maxWrapping)}
	case first == json.Delim('['):
		return j.list(depth == 0)
	case first != json.Delim('{'):
		if depth == 0 {
			err = j.settle(at, errNoObject)
		}
		return noList, err
	}
	own, size := object{}, 0
	for j.decoder.More() {
		key, err := j.decoder.Token()
		if err != nil {
			return noList, err
		}
		value, err := j.decoder.Token()
		if err != nil {
			return noList, err
		}
		inner, err := j.walk(value, depth+1)
		if err != nil {
			return noList, err
		}
		if _, nested := value.(json.Delim); !nested && len(own) < maxKeys && size < MaxRecordBytes {
			name := fmt.Sprint(key)
			own[name], _ = json.Marshal(value) // It was JSON a moment ago.
			size += len(name) + len(own[name])
		}
		held = max(held, inner)
	}
	if _, err := j.decoder.Token(); err != nil || depth > 0 {
		return held, err
	}
	if held == noList || held == otherList || j.isRow(own) {
		return noList, j.object(own, at)
	}
	return held, nil
}

// list reads a list to its end. Inside an object, it is passed over until an element shows that it is one of rows.
func (j *jsonFile) list(rows bool) (holding, error) {
	held, passed := noList, 0
	if !j.decoder.More() {
		held = emptyList
	}
	for j.decoder.More() {
		var raw json.RawMessage
		if err := j.decoder.Decode(&raw); err != nil {
			return noList, err
		}
		at := j.place(len(raw))
		if !rows {
			var o object
			if rows = json.Unmarshal(raw, &o) == nil && j.isRow(o); !rows {
				if passed++; raw[0] == '{' || raw[0] == '[' {
					held = otherList
				}
				continue
			}
			if passed > 0 {
				if err := j.settle(at, fmt.Errorf("the elements before this one (%d) lack %s", passed, j.form.needs())); err != nil {
					return noList, err
				}
			}
		}
		if err := j.value(raw, at); err != nil {
			return noList, err
		}
	}
	if rows {
		held = rowList
	}
	_, err := j.decoder.Token()
	return held, err
}

var errNoObject = errors.New("the row is not a JSON object")

func (j *jsonFile) value(raw []byte, at audit.Source) error {
	var o object
	if err := json.Unmarshal(raw, &o); err != nil {
		if _, broken := errors.AsType[*json.SyntaxError](err); broken {
			return j.settle(at, fmt.Errorf("the row is not JSON: %w", err))
		}
		return j.settle(at, errNoObject)
	}
	return j.object(o, at)
}

func (j *jsonFile) isRow(o object) bool {
	if len(o) != len(j.keys) || slices.ContainsFunc(j.keys, func(key string) bool { return o[key] == nil }) {
		j.keys = slices.Sorted(maps.Keys(o))
		if j.layout = j.form.layout(j.keys); j.layout.complete {
			j.noteAliases(j.in, j.form, j.layout, j.keys)
		}
	}
	return j.layout.complete
}

func (j *jsonFile) object(o object, at audit.Source) error {
	if j.form == j.runForm && o[journalTime] != nil {
		return j.settle(at, j.takeJournal(o, at))
	}
	if j.form == j.runForm && o["msg"] != nil && o["level"] != nil && (o["job.command"] != nil || !j.isRow(o)) {
		return j.settle(at, j.takeSupercronic(o.text, at))
	}
	if !j.isRow(o) {
		return j.settle(at, fmt.Errorf("the object needs the keys %s", j.form.needs()))
	}
	if j.layout.twice != "" {
		return j.settle(at, fmt.Errorf("two keys are named %.40q", j.layout.twice))
	}
	cells := make([]string, len(j.keys))
	for _, column := range j.layout.column {
		if column >= 0 {
			cells[column] = o.text(j.keys[column])
		}
	}
	return j.settle(at, j.take(j.layout.row(cells), at))
}
