package catalog

import (
	"bytes"
	"context"
	"testing"

	"github.com/google/uuid"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/vault"
)

func TestAKeyInAURLIsSealedAndStillSetsTheDestination(t *testing.T) {
	t.Parallel()
	ring, err := vault.Key{SecretKey: "0123456789abcdefghijklmnopqrstuvwxyz"}.Ring()
	if err != nil {
		t.Fatal(err)
	}
	v := vault.New(ring, func(context.Context, vault.Ring) (vault.Ring, error) { return ring, nil })
	id := uuid.New()
	destination := func(address string) string {
		t.Helper()
		spec, sealed, err := split(t.Context(), v, id, &pb.Integration{Url: address})
		if err != nil || bytes.Contains([]byte(spec.String()), []byte("s3cret")) || bytes.Contains(sealed, []byte("s3cret")) {
			t.Fatalf("stored %s, %v", spec, err)
		}
		stored := integrationOf(dbgen.Integration{ID: id, Spec: spec, Sealed: sealed})
		if whole, err := stored.Open(t.Context(), v); err != nil || whole.Url != address {
			t.Fatalf("opened %v, %v", whole, err)
		}
		return stored.Destination()
	}
	for _, address := range []string{"https://mcp.example?key=s3cret&team=", "https://mcp.example/s/s3cret0123456789"} {
		first := destination(address + "1")
		if first != destination(address+"1") || first == destination(address+"2") {
			t.Errorf("the destination does not follow the key in %s", address)
		}
		exposed := integrationOf(dbgen.Integration{ID: id, Spec: &pb.Integration{Url: address + "1"}})
		if whole, err := exposed.Open(t.Context(), v); err != nil || whole.Url != address+"1" || exposed.Destination() != first {
			t.Errorf("stored in the clear, %s opens as %v, %v", address, whole, err)
		}
	}
}
