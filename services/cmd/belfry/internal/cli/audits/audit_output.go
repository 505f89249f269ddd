package audits

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/audit/render"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
)

var errAuditNotClean = errors.New("the audit did not pass")

// AuditFiles is the flags that write an audit's report to files.
type AuditFiles struct {
	CSV  string `group:"Output" placeholder:"FILE" help:"Write the findings as CSV. With -, print them in place of the report."`
	HTML string `group:"Output" placeholder:"FILE" help:"Write the report as one web page."`
}

type auditRenderer func(io.Writer, render.View) error

// deliver writes the files, and prints with show unless one of them took its place.
func (f AuditFiles) deliver(streams *console.IO, view render.View, show auditRenderer) error {
	if f.CSV == console.StandardStream || f.HTML == console.StandardStream {
		show = nil
	}
	write := func(path string, format auditRenderer) error {
		if path == "" || format == nil {
			return nil
		}
		return writeAuditFile(streams, path, func(w io.Writer) error { return format(w, view) })
	}
	if err := errors.Join(write(f.CSV, render.CSV), write(f.HTML, render.HTML), write(console.StandardStream, show)); err != nil {
		return err
	}
	if !view.Clean() {
		return errAuditNotClean
	}
	return nil
}

func writeAuditFile(streams *console.IO, path string, write func(io.Writer) error) error {
	if path == console.StandardStream {
		return write(streams.Out)
	}
	file, err := os.Create(path)
	if err != nil {
		return console.BadInput("%v", err)
	}
	return cmp.Or(write(file), file.Close())
}

// checkAuditPaths refuses a file that is named twice. Read twice, its every run
// would be a duplicate; read and written, it would be lost.
func checkAuditPaths(inputs []string, printsJSON bool, outputs ...string) error {
	if printsJSON {
		outputs = append(outputs, console.StandardStream)
	}
	for stream, paths := range map[string][]string{"input": inputs, "output": outputs} {
		if i := slices.Index(paths, console.StandardStream); i >= 0 && slices.Contains(paths[i+1:], console.StandardStream) {
			return console.BadInput("only one flag can use standard %s", stream)
		}
	}
	var names []string
	var files []os.FileInfo
	for _, path := range slices.Concat(inputs, outputs) {
		if path == "" || path == console.StandardStream {
			continue
		}
		file, _ := os.Stat(path) // Opening it gives the better message.
		if slices.Contains(names, filepath.Clean(path)) || slices.ContainsFunc(files, func(other os.FileInfo) bool { return os.SameFile(file, other) }) {
			return console.BadInput("%s is named twice", path)
		}
		names, files = append(names, filepath.Clean(path)), append(files, file)
	}
	return nil
}

// A progressLine keeps one line of a terminal up to date. Short work never shows it.
type progressLine struct {
	// terminal is nil where the stream is something else.
	terminal io.Writer
	due      time.Time
	shown    bool
}

const progressInterval = 200 * time.Millisecond

func newAuditProgress(w io.Writer) *progressLine {
	if console.Terminal(w) == nil {
		return &progressLine{}
	}
	return &progressLine{terminal: w, due: time.Now().Add(progressInterval)}
}

func (p *progressLine) showf(format string, args ...any) {
	if p.terminal != nil && !time.Now().Before(p.due) {
		p.due, p.shown = time.Now().Add(progressInterval), true
		fmt.Fprintf(p.terminal, "\r\x1b[K"+format, args...)
	}
}

func (p *progressLine) clear() {
	if p.shown {
		fmt.Fprint(p.terminal, "\r\x1b[K")
	}
}
