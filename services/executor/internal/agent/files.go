package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/belfry-scheduler/belfry/services/executor/internal/model"
)

const maxReadBytes = 10 << 20

// A tool is something that the model may call. Its error goes to the model, which may try otherwise.
type tool struct {
	model.Tool
	call func(ctx context.Context, input []byte) (string, error)
}

// fileTools reach nothing outside root, whether by an absolute path, by .. or by a link.
func fileTools(root *os.Root) []tool {
	return []tool{{
		Tool: model.Tool{
			Name:        "read_file",
			Description: "Read a text file in the workspace, or list a folder. Use . for the workspace itself.",
			Schema:      json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}`),
		},
		call: func(_ context.Context, input []byte) (string, error) {
			var in struct{ Path string }
			if err := json.Unmarshal(input, &in); err != nil {
				return "", fmt.Errorf("the input is not what the tool takes: %w", err)
			}
			return readFile(root, in.Path)
		},
	}, {
		Tool: model.Tool{
			Name:        "write_file",
			Description: "Create or replace a text file in the workspace. Missing folders are made.",
			Schema: json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"},"content":{"type":"string"}},` +
				`"required":["path","content"]}`),
		},
		call: func(_ context.Context, input []byte) (string, error) {
			var in struct {
				Path    string
				Content *string
			}
			if err := json.Unmarshal(input, &in); err != nil {
				return "", fmt.Errorf("the input is not what the tool takes: %w", err)
			}
			if in.Content == nil {
				return "", errors.New("content is missing")
			}
			return writeFile(root, in.Path, *in.Content)
		},
	}}
}

func checkPath(path string) error {
	if !filepath.IsLocal(path) {
		return fmt.Errorf("the path must be relative and stay inside the workspace, unlike %.200q", path)
	}
	return nil
}

func readFile(root *os.Root, path string) (string, error) {
	if err := checkPath(path); err != nil {
		return "", err
	}
	info, err := root.Stat(path)
	switch {
	case err != nil:
		return "", err
	case info.IsDir():
		return listFolder(root, path)
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a regular file", path)
	case info.Size() > maxReadBytes:
		return "", fmt.Errorf("%s has %d bytes, and read_file takes at most %d", path, info.Size(), maxReadBytes)
	}
	file, err := root.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxReadBytes))
	return string(content), err
}

func listFolder(root *os.Root, path string) (string, error) {
	entries, err := fs.ReadDir(root.FS(), filepath.Clean(path))
	var list strings.Builder
	for _, entry := range entries {
		list.WriteString(entry.Name())
		if entry.IsDir() {
			list.WriteByte('/')
		}
		list.WriteByte('\n')
	}
	return list.String(), err
}

func writeFile(root *os.Root, path, content string) (string, error) {
	if err := checkPath(path); err != nil {
		return "", err
	}
	if err := root.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	if err := root.WriteFile(path, []byte(content), 0o600); err != nil {
		return "", err
	}
	return fmt.Sprintf("Wrote %d bytes to %s.", len(content), path), nil
}
