package schedule_test

import (
	"flag"
	"log"
	"testing"
)

// TestMain gives the property test a fixed seed and more cases. Flags on the
// command line are parsed later, so they still win.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "1000"} {
		if err := flag.Set(name, value); err != nil {
			log.Fatal(err)
		}
	}
	m.Run()
}
