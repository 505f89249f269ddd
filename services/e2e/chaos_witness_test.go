//go:build linux

package e2e

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
)

// A witness is a file outside Belfry, to which commands append as they start and end.
type witness string

func (w witness) watching(work string) *pb.Shell {
	return &pb.Shell{
		Command: `say() { echo "$1 $BELFRY_TASK_ID $BELFRY_SCHEDULED_FOR" >>"$WITNESS"; }; say start; ` + work + ` && say end`,
		Env:     map[string]string{"WITNESS": string(w)},
	}
}

func (w witness) watches(task *pb.Task) bool { return task.Shell.GetEnv()["WITNESS"] == string(w) }

const (
	// outlastsLeases is work that Belfry has to stop if it loses the lease. It tells the witness at each beat that it lives.
	outlastsLeases = `for beat in $(seq 20); do sleep 0.5; say beat; done`
	beat           = 500 * time.Millisecond
)

// bury tells the witness that Belfry has ended a run, so that the next slot might start at any moment.
func (w witness) bury(task string, slot time.Time) {
	file := must(os.OpenFile(string(w), os.O_WRONLY|os.O_APPEND, 0))
	defer file.Close()
	must(fmt.Fprintln(file, "buried", task, slot.UTC().Format(time.RFC3339)))
}

// starts returns a test of whether a command has started since this call.
func (w witness) starts() func() bool {
	seen := must(os.Stat(string(w))).Size()
	return func() bool {
		file := must(os.Open(string(w)))
		defer file.Close()
		return bytes.Contains(must(io.ReadAll(io.NewSectionReader(file, seen, 1<<30))), []byte("start "))
	}
}

// A sighting is what the witness saw of one slot.
type sighting struct {
	starts, ends int
	buried       bool
	// overlaps counts the signs of life that came after it was buried, or a later slot of the task had started.
	overlaps int
}

// read returns the sightings by task, and then by slot.
func (w witness) read(t *testing.T) map[string]map[string]sighting {
	t.Helper()
	seen, latest := map[string]map[string]sighting{}, map[string]string{}
	for line := range strings.Lines(string(must(os.ReadFile(string(w))))) {
		fields := strings.Fields(line)
		what, task, slot := fields[0], fields[1], fields[2]
		if seen[task] == nil {
			seen[task] = map[string]sighting{}
		}
		s := seen[task][slot]
		switch what {
		case "start":
			s.starts++
			latest[task] = max(latest[task], slot)
		case "end":
			s.ends++
		}
		if what == "buried" {
			s.buried = true
		} else if s.buried || latest[task] != slot {
			s.overlaps++
		}
		seen[task][slot] = s
	}
	return seen
}
