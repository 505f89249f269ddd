package client

import (
	"context"
	"iter"

	"google.golang.org/grpc"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
)

const chunksPerPage = 100

// Log yields what a run's command or handler has written so far, oldest first.
func (c *Client) Log(ctx context.Context, runID string) iter.Seq2[*pb.LogChunk, error] {
	return logPages(ctx, runID, func(ctx context.Context, req *pb.GetRunLogRequest, opts ...grpc.CallOption) (*pb.RunLog, error) {
		page, err := c.Runs.GetRunLog(ctx, req, opts...)
		if err == nil && len(page.Items) < chunksPerPage {
			page.NextCursor = nil
		}
		return page, err
	})
}

// FollowLog is Log, and then yields what the run writes until it has finished.
// Like WaitForRun, it outlasts an outage, and only ctx bounds it.
func (c *Client) FollowLog(ctx context.Context, runID string) iter.Seq2[*pb.LogChunk, error] {
	return func(yield func(*pb.LogChunk, error) bool) {
		var p poller
		logPages(ctx, runID, func(ctx context.Context, req *pb.GetRunLogRequest, _ ...grpc.CallOption) (*pb.RunLog, error) {
			return poll(ctx, &p, c.Runs.GetRunLog, req, func(page *pb.RunLog) bool { return len(page.Items) > 0 || page.Finished })
		})(yield)
	}
}

func logPages(
	ctx context.Context, runID string, read func(context.Context, *pb.GetRunLogRequest, ...grpc.CallOption) (*pb.RunLog, error),
) iter.Seq2[*pb.LogChunk, error] {
	return pages(ctx, read, &pb.GetRunLogRequest{Id: runID, Limit: new(int32(chunksPerPage))}, (*pb.RunLog).GetItems)
}
