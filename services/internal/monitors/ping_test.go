package monitors

import (
	"slices"
	"testing"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
)

func FuzzReadPing(f *testing.F) {
	f.Add("255", "")
	f.Add("start", "0190a6f0-0000-7000-8000-000000000000")
	f.Fuzz(func(t *testing.T, signal, rid string) {
		p, err := ReadPing(&pb.PingRequest{Signal: signal, Rid: rid})
		if err != nil {
			return
		}
		known := slices.Contains([]string{vocab.PingSuccess, vocab.PingFail, vocab.PingStart, vocab.PingLog}, p.Signal)
		if !known || (p.RID == nil) != (rid == "") || p.ExitCode != nil && (*p.ExitCode == 0) != (p.Signal == vocab.PingSuccess) {
			t.Errorf("%q and %q gave %+v", signal, rid, p)
		}
	})
}
