package runs

import (
	"cmp"
	"context"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
)

// mostRunsSearched is more than the runs that one task can have waiting.
const mostRunsSearched = 2000

// RunArg is the argument of a command that reads one run.
type RunArg struct {
	Ref string `arg:"" name:"run" help:"A run's ID; or a task's name or ID, for its latest run."`
}

func notSkipped(run *pb.Run) bool { return run.Status != vocab.Skipped }

func started(run *pb.Run) bool { return run.StartedAt != nil }

func startedAndEnded(run *pb.Run) bool { return started(run) && vocab.Finished(run.Status) }

func startedOrDue(run *pb.Run) bool { return started(run) || underWay(run) }

// underWay leaves out the runs that are held behind others.
func underWay(run *pb.Run) bool { return !vocab.Finished(run.Status) && run.ReadyAt != nil }

// FindRun returns the run with that ID or, for a task, the latest of its runs that is wanted.
func FindRun(ctx context.Context, r *console.Remote, ref string, wanted func(*pb.Run) bool) (*pb.Run, error) {
	var noSuchRun error
	if console.IsID(ref) {
		run, err := r.Runs.GetRun(ctx, &pb.GetRunRequest{Id: ref})
		if status.Code(err) != codes.NotFound {
			return run, err
		}
		noSuchRun = err
	}
	taskID, err := r.TaskID(ctx, ref)
	if err != nil {
		return nil, err
	}
	switch latest, err := latestRun(ctx, r, taskID, wanted); {
	case err != nil:
		return nil, cmp.Or(noSuchRun, err)
	case latest == nil:
		return nil, fmt.Errorf("the task has not run yet: start it with `belfry task run %s`", taskID)
	default:
		// Lists leave out a run's output, and the links to its other attempts.
		return r.Runs.GetRun(ctx, &pb.GetRunRequest{Id: latest.Id})
	}
}

// latestRun falls back on a run that was not skipped, and then on any.
func latestRun(ctx context.Context, r *console.Remote, taskID string, wanted func(*pb.Run) bool) (fallback *pb.Run, _ error) {
	searched := 0
	for run, err := range r.AllRuns(ctx, &pb.ListRunsRequest{TaskId: taskID, Limit: new(int32(console.MaxPageSize))}) {
		if err != nil || wanted(run) {
			return run, err
		}
		if fallback == nil || notSkipped(run) && !notSkipped(fallback) {
			fallback = run
		}
		if searched++; searched == mostRunsSearched {
			break
		}
	}
	return fallback, nil
}
