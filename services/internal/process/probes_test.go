package process

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestProbesTrustOnlyARecentCheck(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stopping := make(chan struct{})
		p := &probes{stopping: stopping}
		want := func(when string, alive, ready bool) {
			if p.alive() != alive || p.ready() != ready {
				t.Errorf("%s: alive is %t, and ready is %t", when, p.alive(), p.ready())
			}
		}
		time.Sleep(time.Hour)
		want("while it waits for its servers", true, false)
		p.setReady(true)
		want("after a check", true, true)
		time.Sleep(staleAfter)
		want("when the checks have stopped", true, false)
		time.Sleep(stuckAfter)
		want("long after that", false, false)
		p.setReady(true)
		close(stopping)
		want("while it stops", true, false)
	})
}
