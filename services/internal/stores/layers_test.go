package stores_test

import (
	"bytes"
	"os"
	"testing"
)

// Depguard checks only the packages that one of its rules names.
func TestEveryPackageHasItsLayer(t *testing.T) {
	t.Parallel()
	packages, err := os.ReadDir("..")
	if err != nil {
		t.Fatal(err)
	}
	for file, around := range map[string][2]string{".golangci.yml": {`"**/services/internal/`, `/**"`}, "docs/architecture.md": {"`", "`"}} {
		text, err := os.ReadFile("../../../" + file)
		if err != nil {
			t.Fatal(err)
		}
		for _, p := range packages {
			if p.IsDir() && !bytes.Contains(text, []byte(around[0]+p.Name()+around[1])) {
				t.Errorf("%s does not name the package %s", file, p.Name())
			}
		}
	}
}
