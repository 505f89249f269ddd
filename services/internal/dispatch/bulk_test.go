package dispatch

import (
	"slices"
	"testing"

	"github.com/google/uuid"
)

func TestWhichRunsGoInTheBulkQueue(t *testing.T) {
	busy, teeming, quiet := uuid.New(), uuid.New(), uuid.New()
	hog, neighbour, loner := member{busy, uuid.New()}, member{busy, uuid.New()}, member{quiet, uuid.New()}
	members := slices.Concat(slices.Repeat([]member{hog}, bulkSize), slices.Repeat([]member{neighbour, loner}, bulkSize-1))
	for range bulkSize {
		members = append(members, member{teeming, uuid.New()})
	}
	bulk := bulkOwners(members)
	for _, m := range members {
		if want := m == hog || m.tenant == teeming; bulk[m.owner] != want {
			t.Errorf("%v: bulk is %t", m, !want)
		}
	}
}
