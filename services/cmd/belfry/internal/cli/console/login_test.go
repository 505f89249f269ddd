package console

import (
	"errors"
	"os"
	"testing"
)

func TestALoginIsPrivateEvenIfTheFileBeforeItWasNot(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	if err := errors.Join(Login{Token: "first"}.Keep(), os.Chmod(loginFile(), 0o644), Login{Token: "second"}.Keep()); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(loginFile()); err != nil || info.Mode() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
}
