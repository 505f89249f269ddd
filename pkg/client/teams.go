package client

import (
	"context"
	"iter"

	"google.golang.org/grpc"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
)

// WithTeam is an option of [New] that makes each call be about the tasks, secrets and other things of the team with this ID.
func WithTeam(id string) grpc.DialOption { return grpc.WithPerRPCCredentials(team(id)) }

type team string

func (t team) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return map[string]string{vocab.TeamHeader: string(t)}, nil
}

func (team) RequireTransportSecurity() bool { return false }

// AllTenantTasks yields the tasks of everyone in an admin's tenant.
func (c *Client) AllTenantTasks(ctx context.Context, req *pb.ListTenantTasksRequest) iter.Seq2[*pb.TenantTask, error] {
	return pages(ctx, c.Ownership.ListTenantTasks, req, (*pb.ListTenantTasksResponse).GetItems)
}
