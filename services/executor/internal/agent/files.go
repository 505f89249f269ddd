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

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/executor/internal/tool"
)

const maxReadBytes = 10 << 20

// fileTools reach nothing outside root, whether by an absolute path, by .. or by a link.
func fileTools(root *os.Root) []tool.Tool {
	return []tool.Tool{{
		Name: vocab.ToolReadFile, Target: vocab.ToolReadFile,
		Description: "Read a text file in the workspace, or list a folder. Use . for the workspace itself.",
		Schema:      json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}`),
		Prepare: func(input json.RawMessage) (tool.Call, error) {
			var in struct{ Path string }
			err := tool.Decode(input, &in)
			return tool.Call{Target: vocab.ToolReadFile, Run: func(context.Context) (string, error) { return readFile(root, in.Path) }}, err
		},
	}, {
		Name: vocab.ToolWriteFile, Target: vocab.ToolWriteFile,
		Description: "Create or replace a text file in the workspace. Missing folders are made.",
		Schema: json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"},"content":{"type":"string"}},` +
			`"required":["path","content"]}`),
		Prepare: func(input json.RawMessage) (tool.Call, error) {
			var in struct {
				Path    string
				Content *string
			}
			err := tool.Decode(input, &in)
			if err == nil && in.Content == nil {
				err = errors.New("content is missing")
			}
			return tool.Call{Target: vocab.ToolWriteFile, Run: func(context.Context) (string, error) { return writeFile(root, in.Path, *in.Content) }}, err
		},
	}}
}

// inside returns a path from the workspace's root. A model that has run pwd tends to give absolute ones.
func inside(root *os.Root, path string) (string, error) {
	if relative, err := filepath.Rel(root.Name(), path); err == nil && filepath.IsLocal(relative) {
		return relative, nil
	}
	if !filepath.IsLocal(path) {
		return "", fmt.Errorf("the path must stay inside the workspace, unlike %.200q", path)
	}
	return path, nil
}

func readFile(root *os.Root, path string) (string, error) {
	path, err := inside(root, path)
	if err != nil {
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
	path, err := inside(root, path)
	if err != nil {
		return "", err
	}
	if err := root.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	// Opening a named pipe would wait for ever.
	if info, err := root.Stat(path); err == nil && !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a regular file", path)
	}
	if err := root.WriteFile(path, []byte(content), 0o600); err != nil {
		return "", err
	}
	return fmt.Sprintf("Wrote %d bytes to %s.", len(content), path), nil
}
