// An executor of your own: all that `belfry executor` is, and one more handler.
//
//	go run ./examples/executor --database-url URL --nats-url URL
package main

import (
	"context"
	"fmt"
	"syscall"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/plugin"
	"github.com/belfry-scheduler/belfry/services/executor"
)

type params struct {
	Path       string `json:"path"                   jsonschema:"A folder on the file system to look at."`
	MinFreeMiB uint64 `json:"min_free_mib,omitempty" jsonschema:"The run fails if less is free."`
}

func checkSpace(_ context.Context, job *plugin.Job, p params) (any, error) {
	var fs syscall.Statfs_t
	if err := syscall.Statfs(p.Path, &fs); err != nil {
		return nil, fmt.Errorf("%s: %w", p.Path, err)
	}
	free := fs.Bavail * uint64(fs.Bsize) >> 20
	fmt.Fprintf(job.Log, "%s has %d MiB free on %s\n", p.Path, free, job.Node)
	if free < p.MinFreeMiB {
		return nil, fmt.Errorf("%s has only %d MiB free", p.Path, free)
	}
	return map[string]uint64{"free_mib": free}, nil
}

func main() {
	executor.Main(plugin.Plugin{
		Name:     "disk",
		Version:  "1.0.0",
		Handlers: []plugin.Handler{plugin.Func("check-space", "Fails when a file system is nearly full.", checkSpace)},
		Tasks: []plugin.Task{{
			Name: "Check the root file system", Cron: "@hourly", Handler: "check-space",
			Params: params{Path: "/", MinFreeMiB: 10}, Options: &pb.Task{Scope: "all_node"},
		}},
	})
}
