package main

import (
	"math"
	"slices"
)

// quantile returns the value of the nearest rank.
func quantile(values []float64, q float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return sorted[int(math.Ceil(q*float64(len(sorted))))-1]
}

func medians(rounds []figures) figures {
	middle := figures{}
	for name := range rounds[0] {
		var values []float64
		for _, round := range rounds {
			values = append(values, round[name])
		}
		middle[name] = quantile(values, 0.5)
	}
	return middle
}

func (f figures) over(base figures) figures {
	ratios := figures{}
	for name, value := range f {
		ratios[name] = value / base[name]
	}
	return ratios
}
