package workspace

import (
	"context"
	"os"
	"testing"
	"time"
)

func TestOneSearchForUnlinkedFilesServesManyMeasurements(t *testing.T) {
	t.Parallel()
	var list unlinkedList
	folder, now := t.TempDir(), time.Now()
	expect := func(when, folder string, want int64) {
		t.Helper()
		if got := unlinkedSize(folder, list.descriptors(func() time.Time { return now })); got>>20 != want {
			t.Errorf("%s: measured %d bytes, want %d MiB", when, got, want)
		}
	}
	grow := func(file *os.File) {
		t.Helper()
		if _, err := file.Write(make([]byte, 1<<20)); err != nil {
			t.Fatal(err)
		}
	}
	expect("at first", folder, 0)

	file, err := os.CreateTemp(folder, "")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if err := os.Remove(file.Name()); err != nil {
		t.Fatal(err)
	}
	grow(file)
	expect("while the first search serves", folder, 0)

	now = now.Add(unlinkedListAge)
	expect("after the next search", folder, 1)
	grow(file)
	expect("once a known file has grown", folder, 2)
	expect("in another folder", t.TempDir(), 0)
}

// The disk loses no room during the watch, as when something else frees as much as the run takes.
func TestAnUnlinkedFileCountsEvenIfTheDiskDidNotShrink(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	file, err := os.CreateTemp(folder, "")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if _, err := file.Write(make([]byte, 2<<20)); err != nil || os.Remove(file.Name()) != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if WatchSize(ctx, folder, 1<<20) == nil {
		t.Error("the file was not counted")
	}
}
