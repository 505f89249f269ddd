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

func TestARunThatIsBeingClaimedIsUnfinished(t *testing.T) {
	slots, claimed := newJobs(4), &job{}
	for i, step := range []func(){func() { slots.reserve(1) }, func() { slots.add(claimed) }, func() { slots.vacate(claimed) }} {
		if step(); slots.unfinished() != 1 {
			t.Errorf("%d are unfinished after step %d", slots.unfinished(), i)
		}
	}
	if slots.forget([]*job{claimed}); slots.unfinished() != 0 {
		t.Error("a run whose outcome is committed is unfinished")
	}
}
