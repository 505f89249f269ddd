package fault_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"

	"github.com/belfry-scheduler/belfry/services/internal/fault"
)

func TestChecks(t *testing.T) {
	t.Parallel()
	for i, c := range []struct {
		err  error
		want string
	}{
		{fault.Between("n", 1, 1, 2), "<nil>"},
		{fault.Between("n", 2, 1, 2), "<nil>"},
		{fault.Between("n", 3, 1, 2), "n: must be from 1 to 2, not 3"},
		{fault.MaxBytes("s", "é", 2), "<nil>"},
		{fault.MaxBytes("s", "é", 1), "s: must be at most 1 bytes, not 2"},
		{fault.Required("s", " \n", 9), "s: must not be empty"},
		{fault.Name("s", new(strings.Repeat("é", 200))), "<nil>"},
		{fault.Name("s", new(strings.Repeat("é", 201))), "s: must have 1 to 200 characters, not 201"},
		{fault.Name("s", new("  ")), "s: must have 1 to 200 characters, not 0"},
		{fault.Name("s", new("a\nb")), "s: must be one line, with no control characters"},
		{fault.OneOf("s", new("\x1b"), "", "a", "b"), `s: must be one of a, b, not "\x1b"`},
		{fault.First(nil, fault.NotFound("task"), fault.NotFound("run")), "no such task"},
	} {
		if got := fmt.Sprint(c.err); got != c.want {
			t.Errorf("%d: got %s, want %s", i, got, c.want)
		}
	}
}

func TestChecksTidyWhatTheyAccept(t *testing.T) {
	t.Parallel()
	name, choice, unset := " Digest\n", "paused", ""
	err := fault.First(fault.Name("name", &name), fault.OneOf("a", &choice, "", "PAUSED"), fault.OneOf("b", &unset, "ACTIVE", "ACTIVE"))
	if err != nil || name != "Digest" || choice != "PAUSED" || unset != "ACTIVE" {
		t.Errorf("got %q, %q, %q, %v", name, choice, unset, err)
	}
}

func TestIsSeesThroughWrapping(t *testing.T) {
	t.Parallel()
	wrapped := fmt.Errorf("saving: %w", fault.Conflict("busy"))
	if !fault.Is(wrapped, codes.FailedPrecondition) || fault.Is(wrapped, codes.NotFound) || fault.Is(errors.New("busy"), codes.Unknown) {
		t.Error("Is must match only a refusal with the code")
	}
}
