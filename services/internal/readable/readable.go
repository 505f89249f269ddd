// Package readable turns a fetched body into text that a person or a model can read.
package readable

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"github.com/belfry-scheduler/belfry/services/internal/text"
)

const (
	// MaxBytes is the most that a caller should fetch, and the most text that is taken from a PDF.
	MaxBytes = 20 << 20
	// maxIndentDepth keeps indentation from multiplying the size of deeply nested JSON.
	maxIndentDepth = 32
)

// A Document is a body as a server sent it.
type Document struct {
	Body []byte
	// ContentType is the header, and may be empty.
	ContentType string
	// URL is what relative links start from. It may be nil.
	URL *url.URL
}

// Text returns a page as Markdown, JSON indented, a PDF's text, and other text as it is, all in UTF-8.
// A CSS selector, unless it is empty, picks the parts of a page to keep.
func Text(ctx context.Context, d Document, selector string) (string, error) {
	kind := d.mediaType()
	isPage := kind == "text/html" || kind == "application/xhtml+xml"
	if kind == "application/pdf" {
		if selector != "" {
			return "", errors.New("a selector needs a page, and this is a PDF")
		}
		return pdfText(ctx, d.Body)
	}
	content := d.decode()
	switch {
	case bytes.IndexByte(content, 0) >= 0 && !isPage, strings.HasPrefix(kind, "image/") && kind != "image/svg+xml":
		return "", fmt.Errorf("the content is %s, which is not text", kind)
	case isPage || selector != "":
		markdown, err := pageText(ctx, content, d.URL, selector)
		return text.Clean(markdown), err
	case strings.HasSuffix(kind, "json"):
		content = indent(content)
	}
	return text.Clean(string(content)), nil
}

func (d Document) mediaType() string {
	kind, _, _ := mime.ParseMediaType(d.ContentType)
	if kind == "" || strings.HasSuffix(kind, "/octet-stream") || bytes.HasPrefix(d.Body, []byte("%PDF-")) {
		kind, _, _ = mime.ParseMediaType(http.DetectContentType(d.Body))
	}
	return kind
}

func (d Document) decode() []byte {
	encoding, _, certain := charset.DetermineEncoding(d.Body, d.ContentType)
	// The guess rests on the first kilobyte, which is often plain ASCII.
	if !certain && utf8.Valid(d.Body) && !bytes.ContainsRune(d.Body, '\x1b') {
		return d.Body
	}
	decoded, err := encoding.NewDecoder().Bytes(d.Body)
	if err != nil {
		return d.Body
	}
	return bytes.TrimPrefix(decoded, []byte("\uFEFF"))
}

// indent gives each value a line, so that JSON can be read by range and compared by line.
func indent(content []byte) []byte {
	var value any
	var indented bytes.Buffer
	if json.Unmarshal(content, &value) != nil || text.Depth(value) > maxIndentDepth || json.Indent(&indented, content, "", " ") != nil {
		return content
	}
	return indented.Bytes()
}
