package main

import (
	"testing"

	"github.com/alecthomas/kong"
)

func TestQuantileTakesTheNearestRank(t *testing.T) {
	t.Parallel()
	values := []float64{5, 1, 4, 2, 3}
	for q, want := range map[float64]float64{0.01: 1, 0.5: 3, 0.99: 5} {
		if got := quantile(values, q); got != want {
			t.Errorf("quantile %v is %v, want %v", q, got, want)
		}
	}
}

func TestATallyCountsRepeats(t *testing.T) {
	t.Parallel()
	var entered tally
	for _, task := range []string{"a", "b", "a"} {
		entered.enter(task)
	}
	if entered.count() != 2 || entered.repeats != 1 {
		t.Errorf("%d tasks and %d repeats", entered.count(), entered.repeats)
	}
}

func TestACountBelowOneIsRefusedByItsFlag(t *testing.T) {
	t.Parallel()
	_, err := kong.Must(&benchmarks{}).Parse([]string{"herd", "--tasks=10", "--rounds=0"})
	if err == nil || err.Error() != "herd: --rounds must be from 1 to 10000000" {
		t.Errorf("err = %v", err)
	}
}
