package store

import (
	"slices"
	"testing"

	"github.com/google/uuid"
)

func TestCrowds(t *testing.T) {
	busy, teeming, quiet := uuid.New(), uuid.New(), uuid.New()
	hog, neighbour, loner := member{busy, uuid.New()}, member{busy, uuid.New()}, member{quiet, uuid.New()}
	members := slices.Concat(slices.Repeat([]member{hog}, crowd), slices.Repeat([]member{neighbour, loner}, crowd-1))
	for range crowd {
		members = append(members, member{teeming, uuid.New()})
	}
	crowded := crowds(members)
	for _, m := range members {
		if want := m == hog || m.tenant == teeming; crowded[m.owner] != want {
			t.Errorf("%v: crowded is %t", m, !want)
		}
	}
}
