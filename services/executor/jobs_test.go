package executor

import "testing"

func TestAJobWhoseWorkIsOverKeepsItsLeaseButNoSlot(t *testing.T) {
	t.Parallel()
	all, first, second := newJobs(1), &job{}, &job{}
	second.Generation++
	all.reserve(1)
	all.add(first)
	all.vacate(first)
	if got := all.reserve(1); got != 1 {
		t.Fatalf("reserved %d slots", got)
	}
	all.add(second)
	if busy, leased := all.busy(), len(all.list()); busy != 1 || leased != 2 {
		t.Errorf("%d slots are busy, and %d jobs leased; want 1 and 2", busy, leased)
	}
}
