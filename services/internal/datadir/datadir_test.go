package datadir

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/belfry-scheduler/belfry/pkg/client"
	"github.com/belfry-scheduler/belfry/services/internal/vault"
)

var swapped = []string{KeyFile, client.TokenFile, PostgresDir}

func fill(dir, text string) (err error) {
	for _, name := range swapped {
		err = errors.Join(err, vault.WriteText(filepath.Join(dir, name), text))
	}
	return err
}

func wantFilled(t *testing.T, dir, want string) {
	t.Helper()
	for _, name := range swapped {
		if got, err := os.ReadFile(filepath.Join(dir, name)); string(got) != want {
			t.Errorf("%s holds %q, %v; want %q", name, got, err, want)
		}
	}
}

func TestASwapThatIsCutShortAnywhereGoesOn(t *testing.T) {
	t.Parallel()
	for renames := range 2*len(swapped) + 1 {
		dir := t.TempDir()
		aside, err := stage(dir, func(staged string) error { return errors.Join(fill(dir, "old"), fill(staged, "new")) })
		err = errors.Join(err, os.Mkdir(aside, 0o700))
		for i := range renames {
			if name := swapped[i/2]; i%2 == 0 {
				err = errors.Join(err, os.Rename(filepath.Join(dir, name), filepath.Join(aside, name)))
			} else {
				err = errors.Join(err, os.Rename(filepath.Join(dir, pendingDir, name), filepath.Join(dir, name)))
			}
		}
		if err := errors.Join(err, SwapPending(dir)); err != nil || IsPending(dir) {
			t.Fatalf("after %d renames: %v", renames, err)
		}
		wantFilled(t, dir, "new")
		wantFilled(t, aside, "old")
	}
}

func TestAFailedStagingChangesNothing(t *testing.T) {
	t.Parallel()
	dir, failure := t.TempDir(), errors.New("the disk is full")
	_, err := stage(dir, func(staged string) error { return errors.Join(fill(dir, "old"), fill(staged, "new"), failure) })
	if !errors.Is(err, failure) || SwapPending(dir) != nil || exists(dir, stagingDir, "new") {
		t.Errorf("got %v", err)
	}
	wantFilled(t, dir, "old")
}

func TestSettingsAreTakenAsWritten(t *testing.T) {
	t.Parallel()
	got, err := ParseSettings("\ufeff# note\r\nA=$HOME #1\r\n\nexport B = \"two words\"\nexport\tC=\nD=x=y")
	if want := (Settings{"A": "$HOME #1", "B": "two words", "C": "", "D": "x=y"}); !maps.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := ParseSettings("A=1\nhunter2"); err == nil || err.Error() != "line 2 must look like NAME=value" {
		t.Errorf("got %v", err)
	}
}

func FuzzSettings(f *testing.F) {
	for _, seed := range []string{"A=b", `A="' b '"`, "A=' '\nB='", "export A=\"\"\"\""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		settings, err := ParseSettings(text)
		if err != nil {
			return
		}
		written, err := settings.text()
		if again, _ := ParseSettings(written); err != nil || !maps.Equal(again, settings) {
			t.Errorf("%q came back as %q, %v", settings, again, err)
		}
	})
}
