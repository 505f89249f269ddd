package client

import (
	"context"
	"fmt"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
)

const maxResponseBytes = 64 << 20

// A Client calls one Belfry server as one user. It is safe for concurrent use.
type Client struct {
	Tasks         pb.TaskServiceClient
	Runs          pb.RunServiceClient
	Overview      pb.OverviewServiceClient
	Sessions      pb.SessionServiceClient
	Groups        pb.GroupServiceClient
	Secrets       pb.SecretServiceClient
	Calendars     pb.CalendarServiceClient
	Notifications pb.NotificationServiceClient
	Account       pb.AccountServiceClient
	Admin         pb.AdminServiceClient
	Changes       pb.ChangeServiceClient
	Channels      pb.ChannelServiceClient
	Audit         pb.AuditServiceClient
	Approvals     pb.ApprovalServiceClient
	Skills        pb.SkillServiceClient
	Integrations  pb.IntegrationServiceClient
	Plugins       pb.PluginServiceClient
	Teams         pb.TeamServiceClient
	Ownership     pb.OwnershipServiceClient

	conn *grpc.ClientConn
}

// New returns a client for the gRPC address addr, which it dials at the first
// call. The connection is plaintext unless opts give transport credentials.
func New(addr, token string, opts ...grpc.DialOption) (*Client, error) {
	defaults := []grpc.DialOption{
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxResponseBytes)),
	}
	if token != "" {
		defaults = append(defaults, grpc.WithPerRPCCredentials(header{"authorization", "Bearer " + token}))
	}
	conn, err := grpc.NewClient(addr, append(defaults, opts...)...)
	if err != nil {
		return nil, fmt.Errorf("connect to %q: %w", addr, err)
	}
	return FromConn(conn), nil
}

// WithTeam is an option of [New] that makes each call be about the tasks, secrets and other things of the team with this ID.
func WithTeam(id string) grpc.DialOption {
	return grpc.WithPerRPCCredentials(header{vocab.TeamHeader, id})
}

// FromConn returns a client that uses a connection as it is. The token must come from its options, or from the metadata of each call's context.
func FromConn(conn *grpc.ClientConn) *Client {
	return &Client{
		Tasks:         pb.NewTaskServiceClient(conn),
		Runs:          pb.NewRunServiceClient(conn),
		Overview:      pb.NewOverviewServiceClient(conn),
		Sessions:      pb.NewSessionServiceClient(conn),
		Groups:        pb.NewGroupServiceClient(conn),
		Secrets:       pb.NewSecretServiceClient(conn),
		Calendars:     pb.NewCalendarServiceClient(conn),
		Notifications: pb.NewNotificationServiceClient(conn),
		Account:       pb.NewAccountServiceClient(conn),
		Admin:         pb.NewAdminServiceClient(conn),
		Plugins:       pb.NewPluginServiceClient(conn),
		Approvals:     pb.NewApprovalServiceClient(conn),
		Skills:        pb.NewSkillServiceClient(conn),
		Integrations:  pb.NewIntegrationServiceClient(conn),
		Audit:         pb.NewAuditServiceClient(conn),
		Changes:       pb.NewChangeServiceClient(conn),
		Channels:      pb.NewChannelServiceClient(conn),
		Teams:         pb.NewTeamServiceClient(conn),
		Ownership:     pb.NewOwnershipServiceClient(conn),
		conn:          conn,
	}
}

// Conn returns the connection, for services that have no field here, such as health.
func (c *Client) Conn() *grpc.ClientConn { return c.conn }

// Close ends the connection and any calls on it.
func (c *Client) Close() error { return c.conn.Close() }

// A header is metadata that goes with each call.
type header struct{ name, value string }

func (h header) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return map[string]string{h.name: h.value}, nil
}

// RequireTransportSecurity is false because `belfry up` serves plaintext on loopback.
func (header) RequireTransportSecurity() bool { return false }
