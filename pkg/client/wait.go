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
// retry is a run of its own, and is not waited for: see WaitForChain.
//
// Once the server has answered, the wait outlasts an outage, since the run may
// too; only ctx bounds it. When ctx ends, the error is ctx's.
func (c *Client) WaitForRun(ctx context.Context, id string) (*pb.Run, error) {
	return c.WaitUntil(ctx, id, func(*pb.Run) bool { return false })
}

// WaitUntil is WaitForRun, but also returns an unfinished run once wanted accepts it.
func (c *Client) WaitUntil(ctx context.Context, id string, wanted func(*pb.Run) bool) (*pb.Run, error) {
	return poll(ctx, &poller{}, c.Runs.GetRun, &pb.GetRunRequest{Id: id}, func(run *pb.Run) bool { return vocab.Finished(run.Status) || wanted(run) })
}

// Chain returns the chain that a run is part of. It is for a run that the server has told of, and so it outlasts an outage.
func (c *Client) Chain(ctx context.Context, runID string) (*pb.Chain, error) {
	return poll(ctx, &poller{answered: true}, c.Runs.GetChain, &pb.GetChainRequest{RunId: runID}, func(*pb.Chain) bool { return true })
}

// WaitForChain returns a run's chain once its last step and its last retry have ended. It waits as WaitForRun does.
func (c *Client) WaitForChain(ctx context.Context, runID string) (*pb.Chain, error) {
	return poll(ctx, &poller{}, c.Runs.GetChain, &pb.GetChainRequest{RunId: runID}, (*pb.Chain).GetFinished)
}

// A poller remembers whether the server has answered: before that, an outage is more likely a wrong address.
type poller struct{ answered bool }

// poll repeats a call until wanted accepts its answer.
func poll[Request, Answer any](
	ctx context.Context, p *poller,
	call func(context.Context, Request, ...grpc.CallOption) (*Answer, error), req Request,
	wanted func(*Answer) bool,
) (*Answer, error) {
	var answer *Answer
	err := p.repeat(ctx, func() (done bool, err error) {
		if answer, err = call(ctx, req, grpc.WaitForReady(p.answered)); err != nil {
			return false, err
		}
		p.answered = true
		return wanted(answer), nil
	})
	if err != nil {
		return nil, err
	}
	return answer, nil
}

// repeat calls try, ever more slowly, until it is done. Once the server has answered, an outage is no reason to stop.
func (p *poller) repeat(ctx context.Context, try func() (done bool, err error)) error {
	for pause := firstPoll; ; pause = min(2*pause, slowestPoll) {
		switch done, err := try(); {
		case done:
			return nil
		case err == nil, ctx.Err() != nil:
		case status.Code(err) == codes.DeadlineExceeded:
			// The server can notice ctx's deadline a moment before ctx does.
		case !p.answered || status.Code(err) != codes.Unavailable:
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}
