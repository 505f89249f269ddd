package client

import (
	"context"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
)

const (
	firstPoll   = 25 * time.Millisecond
	slowestPoll = time.Second
)

// WaitForRun returns the run once it has finished, whatever its status. A
// retry is a run of its own, and is not waited for.
//
// Once the server has answered, the wait outlasts an outage, since the run may
// too; only ctx bounds it. When ctx ends, the error is ctx's.
func (c *Client) WaitForRun(ctx context.Context, id string) (*pb.Run, error) {
	answered := false
	for pause := firstPoll; ; pause = min(2*pause, slowestPoll) {
		run, err := c.Runs.GetRun(ctx, &pb.GetRunRequest{Id: id}, grpc.WaitForReady(answered))
		switch {
		case err == nil && vocab.Finished(run.GetStatus()):
			return run, nil
		case err == nil:
			answered = true
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case status.Code(err) == codes.DeadlineExceeded:
			// The server can notice ctx's deadline a moment before ctx does.
		case !answered || status.Code(err) != codes.Unavailable:
			return nil, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
	}
}
