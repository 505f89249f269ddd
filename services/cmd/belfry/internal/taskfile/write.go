package taskfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/encoding/protojson"
)

// Write returns a file of entries, with each task's fields in the API's order.
func Write(entries []Entry) ([]byte, error) {
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for _, entry := range entries {
		node, err := entryNode(entry)
		if err != nil {
			return nil, err
		}
		list.Content = append(list.Content, node)
	}
	return encode(&yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{textNode("tasks"), list}})
}

func encode(node *yaml.Node) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := encoder.Encode(node)
	return out.Bytes(), err
}

func entryNode(entry Entry) (*yaml.Node, error) {
	encoded, err := protojson.MarshalOptions{UseProtoNames: true}.Marshal(entry.Task)
	if err != nil {
		return nil, err
	}
	tokens := json.NewDecoder(bytes.NewReader(encoded))
	tokens.UseNumber()
	node, err := nextNode(tokens)
	if err == nil && entry.Group != "" {
		node.Content = slices.Insert(node.Content, min(2, len(node.Content)), textNode("group"), textNode(entry.Group))
	}
	return node, err
}

// nextNode goes by tokens, because a Go map would lose the order of the fields.
func nextNode(tokens *json.Decoder) (*yaml.Node, error) {
	token, err := tokens.Token()
	switch token := token.(type) {
	case string:
		return textNode(token), nil
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}, err
	case json.Delim:
		node := &yaml.Node{Kind: yaml.SequenceNode}
		if token == '{' {
			node.Kind = yaml.MappingNode
		}
		for tokens.More() {
			member, err := nextNode(tokens)
			if err != nil {
				return nil, err
			}
			node.Content = append(node.Content, member)
		}
		_, err := tokens.Token()
		return node, err
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(token)}, nil
	}
}

// textNode quotes what a block of lines would not give back exactly, or would let through to a terminal.
func textNode(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	if text == "<<" || strings.TrimLeftFunc(text, unicode.IsSpace) != text || strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}
