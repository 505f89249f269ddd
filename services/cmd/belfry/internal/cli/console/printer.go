package console

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// A Printer shows answers to a person or, with --json, to a program.
type Printer struct {
	*IO
	JSON bool
}

// Print writes answer as JSON, or else the page that render fills.
func (p Printer) Print(answer proto.Message, render func(*Page)) error {
	if p.JSON {
		return WriteJSON(p.Out, answer)
	}
	var page Page
	render(&page)
	_, err := io.WriteString(p.Out, Printable(page.Text.String()))
	return err
}

// Confirm is Print for an answer that a person needs only one line about.
func (p Printer) Confirm(answer proto.Message, format string, args ...any) error {
	return p.Print(answer, func(page *Page) { page.Linef(format, args...) })
}

// Notef tells a person something beside the answer, where a pipe does not take it.
func (p Printer) Notef(format string, args ...any) {
	if !p.JSON {
		fmt.Fprintln(p.Err, OneLine(fmt.Sprintf(format, args...)))
	}
}

// WriteJSON prints an answer as the REST API spells it.
func WriteJSON(w io.Writer, answer proto.Message) error {
	compact, err := protojson.MarshalOptions{UseProtoNames: true, EmitUnpopulated: true}.Marshal(answer)
	if err != nil {
		return err
	}
	return WritePlainJSON(w, json.RawMessage(compact))
}

// WritePlainJSON is WriteJSON for what is not one of the API's messages.
func WritePlainJSON(w io.Writer, answer any) error {
	// protojson's own indentation varies from build to build, on purpose.
	var indented bytes.Buffer
	encoder := json.NewEncoder(&indented)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(answer); err != nil {
		return err
	}
	_, err := io.WriteString(w, SafeJSON(indented.String()))
	return err
}

// SafeJSON escapes DEL, the C1 controls and the bidirectional ones, which JSON lets stand bare in a string.
func SafeJSON(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if steersTerminal(r) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// IO is the process's standard streams.
type IO struct {
	In       io.Reader
	Out, Err io.Writer
}
