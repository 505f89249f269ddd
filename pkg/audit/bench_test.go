package audit_test

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/audit"
)

func onlyRead(b *testing.B, file []byte) {
	rows := csv.NewReader(bytes.NewReader(file))
	for n := 0; ; n++ {
		row, err := rows.Read()
		if errors.Is(err, io.EOF) {
			return
		}
		if err == nil && n > 0 {
			_, err = time.Parse(time.RFC3339, row[1])
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkAudit times its cases in turn and reports medians, so that a busy machine slows both sides of a ratio.
func BenchmarkAudit(b *testing.B) {
	small, large := newCorpus(b, 1, at("01-01T00:00"), 90, 150_000), newCorpus(b, 1, at("01-01T00:00"), 90, 1_500_000)
	small.check(b, small.audit(b, audit.Options{}))
	cases := []func(){
		func() { onlyRead(b, small.runs) },
		func() { small.audit(b, audit.Options{}) },
		func() { large.audit(b, audit.Options{}) },
	}
	took := make([][]float64, len(cases))
	for b.Loop() {
		for i, work := range cases {
			// Each case must get its memory from the system, as a command does.
			debug.FreeOSMemory()
			start := time.Now()
			work()
			took[i] = append(took[i], time.Since(start).Seconds()*1000)
		}
	}
	median := func(i int) float64 { return slices.Sorted(slices.Values(took[i]))[len(took[i])/2] }
	b.ReportMetric(median(0), "read-ms")
	b.ReportMetric(median(1), "audit-ms")
	b.ReportMetric(median(2), "tenfold-ms")
	b.ReportMetric(median(1)/median(0), "audit/read")
	b.ReportMetric(median(2)/median(1), "tenfold/audit")
	b.ReportMetric(peakMegabytes(cases[2]), "tenfold-peak-MB")
}

// peakMegabytes samples the memory that the process holds from the system, the corpus included.
func peakMegabytes(work func()) float64 {
	debug.FreeOSMemory()
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	var peak uint64
	for {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		peak = max(peak, stats.Sys-stats.HeapReleased)
		select {
		case <-done:
			return float64(peak) / 1e6
		case <-time.After(5 * time.Millisecond):
		}
	}
}

func BenchmarkAbsurdWindow(b *testing.B) {
	tasks := []audit.Task{task(b, "* * * * * *", "Europe/Berlin")}
	window := audit.Options{From: at("00:00"), To: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)}
	for b.Loop() {
		if _, err := audit.Run(b.Context(), tasks, &audit.Log{}, window); !errors.Is(err, audit.ErrRefused) {
			b.Fatal(err)
		}
	}
}
