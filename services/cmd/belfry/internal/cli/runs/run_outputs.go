package runs

import (
	"context"
	"fmt"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
)

type runOutputs struct{ RunArg }

func (c *runOutputs) Run(ctx context.Context, r *console.Remote) error {
	run, err := FindRun(ctx, r, c.Ref, startedAndEnded)
	if err != nil {
		return err
	}
	files, err := r.Runs.ListOutputs(ctx, &pb.ListOutputsRequest{RunId: run.Id})
	if err != nil {
		return err
	}
	t := console.Table[*pb.Output]{
		Header: []string{"BYTES", "PATH"},
		Row:    func(f *pb.Output) []string { return []string{fmt.Sprint(f.Size), f.Path} },
		Empty:  "No outputs. They are what a run leaves in outputs/, or a command in $BELFRY_OUTPUT_DIR.",
	}
	return r.Print(files, func(p *console.Page) { t.Render(p, files.Items) })
}

type runDownload struct {
	RunArg
	Path string `arg:"" help:"The file's path, as 'run outputs' shows it."`
	console.DownloadFlag
}

func (c *runDownload) Run(ctx context.Context, r *console.Remote) error {
	run, err := FindRun(ctx, r, c.Ref, startedAndEnded)
	if err != nil {
		return err
	}
	file, err := r.Runs.GetOutput(ctx, &pb.GetOutputRequest{RunId: run.Id, Path: c.Path})
	if err != nil {
		return err
	}
	return c.Write(r, file.Path, file.Content)
}
