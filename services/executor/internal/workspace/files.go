package workspace

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/belfry-scheduler/belfry/services/internal/store"
)

// maxEntriesSeen bounds the search of a folder into which a run installed a hundred thousand files.
const maxEntriesSeen = 20_000

// Restore writes files under root.
func Restore(root *os.Root, files []store.File) error {
	for _, file := range files {
		mode := fs.FileMode(0o600)
		if file.Executable {
			mode = 0o700
		}
		if err := errors.Join(root.MkdirAll(path.Dir(file.Path), 0o700), root.WriteFile(file.Path, file.Content, mode)); err != nil {
			return fmt.Errorf("restoring the workspace: %w", err)
		}
	}
	return nil
}

// A Quota bounds what is kept of a folder.
type Quota struct{ Files, Bytes int }

// Collect reads the regular files under a folder of root, the shallowest first,
// since those are what a run is most likely to have meant. It passes over the
// paths in skip, and returns those of the files that it could not keep.
func Collect(root *os.Root, folder string, quota Quota, skip ...string) (files []store.File, left []string) {
	if info, err := root.Lstat(folder); err != nil || !info.IsDir() {
		return nil, nil
	}
	seen := 0
	for queue := []string{folder}; len(queue) > 0; queue = queue[1:] {
		entries, err := readDir(root, queue[0], maxEntriesSeen-seen)
		if seen += len(entries); err != nil || seen >= maxEntriesSeen {
			left = append(left, queue[0]+"/")
		}
		for _, entry := range entries {
			name := path.Join(queue[0], entry.Name())
			if slices.Contains(skip, name) {
				continue
			}
			if entry.IsDir() {
				queue = append(queue, name)
			} else if file, ok := read(root, name, quota); ok {
				files, quota = append(files, file), Quota{quota.Files - 1, quota.Bytes - len(file.Content)}
			} else {
				left = append(left, name)
			}
		}
	}
	return files, left
}

func readDir(root *os.Root, folder string, most int) ([]fs.DirEntry, error) {
	if most <= 0 {
		return nil, nil
	}
	dir, err := root.Open(folder)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	entries, err := dir.ReadDir(most)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

// read is safe from a file that changes under it, because no process of the run is left by now.
func read(root *os.Root, name string, quota Quota) (store.File, bool) {
	info, err := root.Lstat(name)
	if err != nil || !info.Mode().IsRegular() || !utf8.ValidString(name) || quota.Files == 0 || info.Size() > int64(quota.Bytes) {
		return store.File{}, false
	}
	content, err := root.ReadFile(name)
	return store.File{Path: name, Content: content, Executable: info.Mode()&0o100 != 0}, err == nil
}
