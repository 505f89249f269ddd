package console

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
	// StandardStream stands for standard input or output, in place of a file's name.
	StandardStream = "-"
	// MaxFileBytes is more than any text of a task may have.
	MaxFileBytes = 1 << 20
)

// OpenInput opens a file, or standard input for "-".
func OpenInput(path string, stdin io.Reader) (io.ReadCloser, error) {
	if path == StandardStream {
		return io.NopCloser(stdin), nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, BadInput("%v", err)
	}
	return file, nil
}

// ReadInput counts what it reads, because a pipe has no size to ask for and may never end.
func ReadInput(path string, stdin io.Reader, limit int) ([]byte, error) {
	file, err := OpenInput(path, stdin)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if path == StandardStream {
		path = "standard input"
	}
	switch {
	case err != nil:
		return nil, BadInput("%v", err)
	case len(content) > limit:
		return nil, BadInput("%s is larger than %d MiB", path, limit>>20)
	}
	return content, nil
}

// ReadText reads the file that a flag names.
func ReadText(flag, path string, stdin io.Reader) (string, error) {
	content, err := ReadInput(path, stdin, MaxFileBytes)
	switch {
	case err != nil:
		return "", BadInput("%s: %v", flag, err)
	case !utf8.Valid(content):
		return "", BadInput("%s: is not UTF-8 text", flag)
	}
	return string(content), nil
}

// Terminal returns the terminal that a stream is, or nil if it is something else.
func Terminal(stream any) *os.File {
	if file, ok := stream.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return file
	}
	return nil
}

// ReadSecret takes a value from a hidden prompt, or from standard input if that is not a terminal.
func ReadSecret(ctx context.Context, streams *IO, what string) (string, error) {
	if terminal := Terminal(streams.In); terminal != nil {
		return askHidden(ctx, terminal, streams.Err, OneLine(what)+" (hidden): ")
	}
	value, err := ReadText("the value", StandardStream, streams.In)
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
			return "", BadInput("the value: is not UTF-8 text")
		}
		return string(line), err
	}
}
