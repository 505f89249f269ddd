package patch_test

import (
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/patch"
)

func parse(t *testing.T, fields string) *pb.Task {
	t.Helper()
	task := &pb.Task{}
	if err := protojson.Unmarshal([]byte("{"+fields+"}"), task); err != nil {
		t.Fatal(err)
	}
	return task
}

func TestApply(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, target, changes string
		mask                  []string
		want                  string
	}{
		{"no mask takes what is set", `"name":"a","prompt":"p"`, `"name":"b"`, nil, `"name":"b","prompt":"p"`},
		{"a mask leaves the rest", `"name":"a"`, `"name":"b","prompt":"p"`, []string{"prompt"}, `"name":"a","prompt":"p"`},
		{"unset clears", `"name":"a","retry":{}`, ``, []string{"retry"}, `"name":"a"`},
		{"nested merges", `"retention":{"days":1}`, `"retention":{"count":2}`, []string{"retention.count"}, `"retention":{"days":1,"count":2}`},
		{"nested makes its parent", ``, `"retention":{"count":2}`, []string{"retention.count"}, `"retention":{"count":2}`},
		{"clearing makes no parent", ``, ``, []string{"shell.work_dir"}, ``},
		{"a zero makes its parent", ``, `"retention":{"days":0}`, []string{"retention.days"}, `"retention":{}`},
		{"a message is replaced", `"retention":{"days":1}`, `"retention":{"count":2}`, []string{"retention"}, `"retention":{"count":2}`},
		{"a map is replaced", `"shell":{"env":{"A":"1"}}`, `"shell":{"env":{"B":"2"}}`, []string{"shell.env.B"}, `"shell":{"env":{"B":"2"}}`},
		{"free JSON is replaced", `"handler":{"params":{"a":1}}`, `"handler":{"params":{"b":2}}`, []string{"handler.params.b"}, `"handler":{"params":{"b":2}}`},
	} {
		got, changes := parse(t, c.target), parse(t, c.changes)
		err := patch.Apply(got, changes, patch.Paths(changes, &fieldmaskpb.FieldMask{Paths: c.mask}))
		if err != nil || !proto.Equal(got, parse(t, c.want)) {
			t.Errorf("%s: got %v, %v", c.name, got, err)
		}
	}
}

func TestApplyRefusesUnknownPaths(t *testing.T) {
	t.Parallel()
	for _, path := range []string{"", "*", "colour", "name.first", "retry.colour", "retry."} {
		if err := patch.Apply(&pb.Task{}, (*pb.Task)(nil), []string{path}); !fault.Is(err, codes.InvalidArgument) {
			t.Errorf("%q: got %v", path, err)
		}
	}
}

func FuzzApply(f *testing.F) {
	for _, path := range []string{"name", "retry.max_attempts", "shell.env.A", "inputs.0.name", "start_at.seconds", "shell.."} {
		f.Add(path)
	}
	f.Fuzz(func(t *testing.T, path string) {
		const fields = `"name":"a","retry":{"max_attempts":2},"shell":{"env":{"A":"1"}},"inputs":[{"name":"b"}],"start_at":"2027-01-01T00:00:00Z"`
		task := parse(t, fields)
		if err := patch.Apply(task, parse(t, fields), []string{path}); !proto.Equal(task, parse(t, fields)) {
			t.Errorf("a patch of %q with the same values gave %v, %v", path, task, err)
		}
	})
}
