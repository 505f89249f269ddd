package readable

import (
	"bytes"
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const maxSelectorBytes = 1000

// Only what the markup itself calls navigation or decoration is dropped. A guess
// at the "main article" would sometimes drop the very line that a task watches.
const (
	furniture  = `nav, [role=navigation], body > footer, [role=contentinfo], [hidden]`
	unreadable = `template, svg, img[src^="data:"]`
	// Spans multiply: one cell can ask for a table of millions.
	spanning      = `[colspan], [rowspan]`
	maxSpanDigits = 1
)

// CheckSelector says what is wrong with a CSS selector.
func CheckSelector(selector string) error {
	if len(selector) > maxSelectorBytes {
		return fmt.Errorf("the selector is longer than %d bytes", maxSelectorBytes)
	}
	if _, err := cascadia.ParseGroup(selector); err != nil {
		return fmt.Errorf("%.100q is not a CSS selector: %w", selector, err)
	}
	return nil
}

func pageText(ctx context.Context, content []byte, from *url.URL, selector string) (string, error) {
	page, err := html.Parse(bytes.NewReader(content))
	if err != nil {
		return "", fmt.Errorf("reading the page: %w", err)
	}
	options := []converter.ConvertOptionFunc{converter.WithContext(ctx)}
	if from != nil {
		public := *from
		public.User = nil
		options = append(options, converter.WithDomain(public.String()))
	}
	var title string
	if selector == "" {
		title = titleOf(page)
		remove(page, furniture)
	} else if page, err = selectParts(page, selector); err != nil {
		return "", err
	}
	remove(page, unreadable)
	limitSpans(page)
	markdown, err := converter.NewConverter(converter.WithPlugins(
		base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(), strikethrough.NewStrikethroughPlugin(),
		table.NewTablePlugin(table.WithHeaderPromotion(true), table.WithNewlineBehavior(table.NewlineBehaviorPreserve),
			table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal)),
	)).ConvertNode(page, options...)
	if title != "" && !bytes.Contains(markdown, []byte(title)) {
		return "# " + title + "\n\n" + string(markdown), err
	}
	return string(markdown), err
}

func titleOf(page *html.Node) string {
	if title := cascadia.Query(page, cascadia.MustCompile("head > title")); title != nil && title.FirstChild != nil {
		return strings.Join(strings.Fields(title.FirstChild.Data), " ")
	}
	return ""
}

func remove(page *html.Node, selector string) {
	for _, node := range cascadia.QueryAll(page, cascadia.MustCompile(selector)) {
		node.Parent.RemoveChild(node)
	}
}

func limitSpans(page *html.Node) {
	for _, cell := range cascadia.QueryAll(page, cascadia.MustCompile(spanning)) {
		for i, attr := range cell.Attr {
			if strings.HasSuffix(attr.Key, "span") && len(attr.Val) > maxSpanDigits {
				cell.Attr[i].Val = "1"
			}
		}
	}
}

// selectParts returns a new page that holds each outermost match in a block of its own.
func selectParts(page *html.Node, selector string) (*html.Node, error) {
	if err := CheckSelector(selector); err != nil {
		return nil, err
	}
	matches := cascadia.QueryAll(page, cascadia.MustCompile(selector))
	if len(matches) == 0 {
		return nil, fmt.Errorf("the selector %q matches nothing", selector)
	}
	parts := &html.Node{Type: html.DocumentNode}
	for _, match := range matches {
		if rootOf(match) == parts {
			continue
		}
		match.Parent.RemoveChild(match)
		parts.AppendChild(asBlock(match))
	}
	return parts, nil
}

func rootOf(node *html.Node) *html.Node {
	for node.Parent != nil {
		node = node.Parent
	}
	return node
}

// asBlock wraps an element so that it still reads well out of its place.
func asBlock(node *html.Node) *html.Node {
	wrapper := atom.Div
	switch node.DataAtom {
	case atom.Tr, atom.Tbody, atom.Thead, atom.Tfoot:
		wrapper = atom.Table
	case atom.Title, atom.Script, atom.Textarea:
		// These are otherwise left out, but here their text is what was asked for.
		node.DataAtom, node.Data = atom.Pre, atom.Pre.String()
	}
	block := &html.Node{Type: html.ElementNode, DataAtom: wrapper, Data: wrapper.String()}
	block.AppendChild(node)
	return block
}
