package policy

import (
	"slices"
	"testing"

	"github.com/google/uuid"
)

func TestWhichRunsGoInTheBulkQueue(t *testing.T) {
	busy, teeming, quiet := uuid.New(), uuid.New(), uuid.New()
	hog, neighbour, loner := TaskOwner{busy, uuid.New()}, TaskOwner{busy, uuid.New()}, TaskOwner{quiet, uuid.New()}
	members := slices.Concat(slices.Repeat([]TaskOwner{hog}, BulkSize), slices.Repeat([]TaskOwner{neighbour, loner}, BulkSize-1))
	for range BulkSize {
		members = append(members, TaskOwner{teeming, uuid.New()})
	}
	bulk := BulkOwners(members)
	for _, m := range members {
		if want := m == hog || m.Tenant == teeming; bulk[m.Owner] != want {
			t.Errorf("%v: bulk is %t", m, !want)
		}
	}
}
