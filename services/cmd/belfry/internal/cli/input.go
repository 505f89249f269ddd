package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"
)

const (
	// standardStream, in place of a file's name, is standard input or output.
	standardStream = "-"
	// maxFileBytes is above any text that a task holds.
	maxFileBytes = 1 << 20
)

func openInput(path string, stdin io.Reader) (io.ReadCloser, error) {
	if path == standardStream {
		return io.NopCloser(stdin), nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, badInput("%v", err)
	}
	return file, nil
}

// readInput counts what it reads, because a pipe has no size to ask for and may never end.
func readInput(path string, stdin io.Reader, limit int) ([]byte, error) {
	file, err := openInput(path, stdin)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if path == standardStream {
		path = "standard input"
	}
	switch {
	case err != nil:
		return nil, badInput("%v", err)
	case len(content) > limit:
		return nil, badInput("%s is larger than %d MiB", path, limit>>20)
	}
	return content, nil
}

// readText reads the file that a flag names.
func readText(flag, path string, stdin io.Reader) (string, error) {
	content, err := readInput(path, stdin, maxFileBytes)
	switch {
	case err != nil:
		return "", badInput("%s: %v", flag, err)
	case !utf8.Valid(content):
		return "", badInput("%s: is not UTF-8 text", flag)
	}
	return string(content), nil
}

// readSecret takes a value from a hidden prompt, or from standard input if that is not a terminal.
func readSecret(ctx context.Context, streams *IO, what string) (string, error) {
	if file, ok := streams.In.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return askHidden(ctx, file, streams.Err, oneLine(what)+" (hidden): ")
	}
	value, err := readText("the value", standardStream, streams.In)
	// The newline after a single line is echo's or an editor's. A key file needs its last one.
	if line, rest, ended := strings.Cut(value, "\n"); ended && rest == "" {
		value = strings.TrimSuffix(line, "\r")
	}
	return value, err
}

// askHidden reads a line with no echo, and gives the echo back even after Ctrl-C.
func askHidden(ctx context.Context, terminal *os.File, prompt io.Writer, question string) (string, error) {
	fd := int(terminal.Fd())
	before, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	fmt.Fprint(prompt, question)
	defer fmt.Fprintln(prompt)
	var line []byte
	read := make(chan error, 1)
	go func() {
		var err error
		line, err = term.ReadPassword(fd)
		read <- err
	}()
	select {
	case <-ctx.Done():
		return "", errors.Join(ctx.Err(), term.Restore(fd, before))
	case err := <-read:
		if !utf8.Valid(line) {
			return "", badInput("the value: is not UTF-8 text")
		}
		return string(line), err
	}
}
