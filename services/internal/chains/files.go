package chains

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"
	"google.golang.org/protobuf/encoding/protojson"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/listing"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

// EarlierFiles returns, as inputs of a step, the results and outputs of the runs before it.
func (s *Store) EarlierFiles(ctx context.Context, root uuid.UUID, step *pb.Task) ([]core.Input, error) {
	rows, err := s.db.Queries.ChainRuns(ctx, root)
	if err != nil {
		return nil, err
	}
	runs, names := map[string]*pb.Run{}, map[string]string{}
	for _, row := range rows {
		run, err := listing.RunMessage(row.Run, row.TaskName, row.Kind)
		if err != nil {
			return nil, err
		}
		runs[run.TaskId], names[run.TaskId] = run, run.TaskName
	}
	var inputs []core.Input
	for i, folder := range taskspec.AfterFolders(step, names) {
		run := runs[step.After[i].TaskId]
		if run == nil {
			continue
		}
		files := resultFiles(run)
		outputs, err := s.db.Queries.RunOutputFiles(ctx, uuid.MustParse(run.Id))
		if err != nil {
			return nil, err
		}
		for _, output := range outputs {
			files[output.Path] = output.Content
		}
		for _, path := range slices.Sorted(maps.Keys(files)) {
			inputs = append(inputs, core.Input{Snapshot: core.Snapshot{Name: folder + "/" + path, Content: files[path]}})
		}
	}
	return inputs, nil
}

// resultFiles says how a run ended. An output of the same name takes a file's place.
func resultFiles(run *pb.Run) map[string][]byte {
	files, output := map[string][]byte{}, ""
	if value := run.Result.GetOutput(); value != nil {
		encoded, _ := protojson.Marshal(value) // It was decoded from JSON.
		files["result.json"], output = encoded, string(encoded)
	}
	files["result.txt"] = []byte(cmp.Or(run.Result.GetText(), output, run.Result.GetStdout()))
	if run.Status != vocab.Succeeded {
		files["error.txt"] = []byte(strings.TrimSpace(fmt.Sprintf("%s %s\n%s", run.Status, cmp.Or(run.GetErrorClass(), run.GetSkipReason()), run.GetErrorDetail())) + "\n")
	}
	return files
}
