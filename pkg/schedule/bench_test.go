package schedule_test

import (
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/schedule"
)

func benchmark(b *testing.B, op func(spec schedule.Spec, s *schedule.Schedule, now time.Time)) {
	b.Helper()
	now := instant(b, "2027-01-02T12:00")
	for _, tt := range []struct{ name, expression, zone string }{
		{"utc", "*/5 * * * *", "UTC"},
		{"weekdays", "0 9 * * MON-FRI", newYork},
		{"floating", "0 9 LW * *", newYork},
		{"seconds", "* * * * * *", newYork},
		{"interval", "@every 45m", "UTC"},
	} {
		b.Run(tt.name, func(b *testing.B) {
			spec := schedule.Spec{Expression: tt.expression, Timezone: tt.zone}
			s := parse(b, spec)
			b.ReportAllocs()
			for b.Loop() {
				op(spec, s, now)
			}
		})
	}
}

func BenchmarkParse(b *testing.B) {
	benchmark(b, func(spec schedule.Spec, _ *schedule.Schedule, _ time.Time) { _, _ = schedule.Parse(spec) })
}

func BenchmarkNext(b *testing.B) {
	benchmark(b, func(_ schedule.Spec, s *schedule.Schedule, now time.Time) { s.Next(now) })
}

func BenchmarkLast(b *testing.B) {
	benchmark(b, func(_ schedule.Spec, s *schedule.Schedule, now time.Time) { s.Last(now) })
}

func BenchmarkCountTenYears(b *testing.B) {
	benchmark(b, func(_ schedule.Spec, s *schedule.Schedule, now time.Time) { s.Count(now, now.AddDate(10, 0, 0)) })
}
