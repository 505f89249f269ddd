package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"
)

const (
	// Asking how much of the disk is free is cheap, and measuring a folder is not. So a
	// folder is measured whenever the disk has lost another measureStep, and otherwise seldom.
	freeInterval    = 25 * time.Millisecond
	measureInterval = 5 * time.Second
	measureStep     = 8 << 20
	// blamelessBytes is too little to be the reason why a disk is full.
	blamelessBytes = 32 << 20
	// entryBytes is the least that a file counts for, which bounds their number too.
	entryBytes = 4 << 10
)

// WatchSize returns nil when ctx ends. Before that, it returns an error as soon as a
// folder takes more than limit bytes, or more than its disk has left for everything else.
func WatchSize(ctx context.Context, folder string, limit int64) error {
	ticker := time.NewTicker(freeInterval)
	defer ticker.Stop()
	mostFree, measured := freeBytes(folder), time.Now()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		free := freeBytes(folder)
		mostFree = max(mostFree, free)
		if mostFree-free < measureStep && time.Since(measured) < measureInterval {
			continue
		}
		used := size(folder) + unlinkedSize(folder, openUnlinked.descriptors(time.Now))
		switch mostFree, measured = free, time.Now(); {
		case used > limit:
			return fmt.Errorf("the workspace grew past its limit of %d MiB", limit>>20)
		case used > max(free, blamelessBytes):
			return fmt.Errorf("the workspace grew to %d MiB, which is more than its disk has left", used>>20)
		}
	}
}

func freeBytes(folder string) int64 {
	var disk syscall.Statfs_t
	if syscall.Statfs(folder, &disk) != nil || disk.Blocks == 0 {
		return 1 << 62
	}
	return int64(disk.Bavail) * int64(disk.Bsize) //nolint:unconvert // The type differs between systems.
}

// A tally adds up the room that files take, each once however many names it has.
type tally struct {
	bytes int64
	seen  map[uint64]bool
}

func (t *tally) add(info fs.FileInfo) {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok && !t.seen[stat.Ino] {
		t.seen[stat.Ino] = true
		t.bytes += max(stat.Blocks*512, entryBytes)
	}
}

func size(folder string) int64 {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return 0
	}
	defer root.Close()
	total := tally{seen: map[uint64]bool{}}
	total.addFolder(root)
	return total.bytes
}

// addFolder passes over what vanishes under it, since the run is still at work.
func (t *tally) addFolder(dir *os.Root) {
	entries, _ := fs.ReadDir(dir.FS(), ".")
	for _, entry := range entries {
		info, err := dir.Lstat(entry.Name())
		if err != nil {
			continue
		}
		if t.add(info); !info.IsDir() {
			continue
		}
		sub, err := dir.OpenRoot(entry.Name())
		// A folder that its owner may write to and not read would hide what it holds.
		if errors.Is(err, fs.ErrPermission) && dir.Chmod(entry.Name(), info.Mode()|0o500) == nil {
			sub, err = dir.OpenRoot(entry.Name())
		}
		if err == nil {
			t.addFolder(sub)
			sub.Close()
		}
	}
}
