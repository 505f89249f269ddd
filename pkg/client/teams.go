package client

import (
	"context"

	"google.golang.org/grpc"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
)

// WithTeam is an option of [New] that makes each call be about the tasks, secrets and other things of the team with this ID.
func WithTeam(id string) grpc.DialOption { return grpc.WithPerRPCCredentials(team(id)) }

type team string

func (t team) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return map[string]string{vocab.TeamHeader: string(t)}, nil
}

func (team) RequireTransportSecurity() bool { return false }
