package outside

import (
	"math"

	acp "github.com/coder/acp-go-sdk"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
)

// A meter adds what one process reports to what the run had used before.
type meter struct {
	before *pb.Usage
	// context is the last size reported. Each model call reads the whole context, so read, their sum, estimates the tokens.
	context, read         int64
	input, cached, output int64
}

func (m *meter) update(u *pb.Usage, report *acp.SessionUsageUpdate) {
	if report.Used != m.context {
		m.context, m.read = report.Used, m.read+count(&report.Used)
	}
	if cost := report.Cost; cost != nil && cost.Currency == "USD" {
		u.CostUsd = new(max(u.GetCostUsd(), m.before.GetCostUsd()+cost.Amount))
	}
	m.write(u)
}

// total takes in the figures that end a prompt. They are the session's, but some agents give only the last model call's.
func (m *meter) total(u *pb.Usage, report *acp.Usage) {
	if report == nil {
		return
	}
	output := count(&report.OutputTokens)
	// Agents differ on whether input includes the cache, and output the thoughts. The total settles it.
	cache := count(report.CachedReadTokens) + count(report.CachedWriteTokens)
	input := count(&report.InputTokens)
	input += min(cache, max(0, count(&report.TotalTokens)-input-output))
	output = max(output, count(&report.TotalTokens)-input)
	m.input, m.cached, m.output = max(m.input, input), max(m.cached, count(report.CachedReadTokens)), max(m.output, output)
	m.write(u)
}

func (m *meter) write(u *pb.Usage) {
	add := func(before int32, n int64) int32 { return int32(min(int64(before)+n, math.MaxInt32)) }
	u.InputTokens = add(m.before.InputTokens, max(m.input, m.read-m.output))
	u.CachedInputTokens = add(m.before.CachedInputTokens, m.cached)
	u.OutputTokens = add(m.before.OutputTokens, m.output)
}

func count(n *int64) int64 {
	if n == nil {
		return 0
	}
	return min(max(*n, 0), math.MaxInt32)
}
