package schedule

import "math/bits"

// A set holds numbers from 0 to 63, which covers the values of any cron field.
type set uint64

// between returns the numbers from lo to hi inclusive.
func between(lo, hi int) set { return (1<<(hi+1) - 1) &^ (1<<lo - 1) }

func (s set) has(n int) bool { return s>>n&1 != 0 }

func (s set) len() int { return bits.OnesCount64(uint64(s)) }

// min returns the least member, or 64 if there is none.
func (s set) min() int { return bits.TrailingZeros64(uint64(s)) }

func (s set) atLeast(n int) set { return s >> n << n }

func (s set) below(n int) set { return s &^ s.atLeast(n) }

func (s set) values() []int {
	values := make([]int, 0, s.len())
	for ; s != 0; s &= s - 1 {
		values = append(values, s.min())
	}
	return values
}
