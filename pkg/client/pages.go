package client

import (
	"context"
	"iter"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
)

// AllTasks yields the tasks that match req, newest first.
//
// Like every iterator here, it fetches pages as the loop needs them, starting
// at req's cursor and taking its limit as the size of a page. req may be nil,
// and is not changed. An error is the last thing yielded.
func (c *Client) AllTasks(ctx context.Context, req *pb.ListTasksRequest) iter.Seq2[*pb.Task, error] {
	return pages(ctx, c.Tasks.ListTasks, req, (*pb.ListTasksResponse).GetItems)
}

// AllRuns yields the runs that match req, newest first.
func (c *Client) AllRuns(ctx context.Context, req *pb.ListRunsRequest) iter.Seq2[*pb.Run, error] {
	return pages(ctx, c.Runs.ListRuns, req, (*pb.ListRunsResponse).GetItems)
}

// AllChanges yields the recorded changes that match req, newest first.
func (c *Client) AllChanges(ctx context.Context, req *pb.ListChangesRequest) iter.Seq2[*pb.Change, error] {
	return pages(ctx, c.Changes.ListChanges, req, (*pb.ListChangesResponse).GetItems)
}

// AllTaskRevisions yields a task's revisions, newest first.
func (c *Client) AllTaskRevisions(ctx context.Context, req *pb.ListTaskRevisionsRequest) iter.Seq2[*pb.TaskRevision, error] {
	return pages(ctx, c.Changes.ListTaskRevisions, req, (*pb.ListTaskRevisionsResponse).GetItems)
}

// AllSessions yields the sessions that match req, newest first.
func (c *Client) AllSessions(ctx context.Context, req *pb.ListSessionsRequest) iter.Seq2[*pb.Session, error] {
	return pages(ctx, c.Sessions.ListSessions, req, (*pb.ListSessionsResponse).GetItems)
}

// AllMessages yields a session's messages, oldest first.
func (c *Client) AllMessages(ctx context.Context, req *pb.ListMessagesRequest) iter.Seq2[*pb.Message, error] {
	return pages(ctx, c.Sessions.ListMessages, req, (*pb.ListMessagesResponse).GetMessages)
}

// AllGroups yields the caller's groups, newest first.
func (c *Client) AllGroups(ctx context.Context, req *pb.ListGroupsRequest) iter.Seq2[*pb.Group, error] {
	return pages(ctx, c.Groups.ListGroups, req, (*pb.ListGroupsResponse).GetItems)
}

// AllChannels yields the caller's channels, newest first.
func (c *Client) AllChannels(ctx context.Context, req *pb.ListChannelsRequest) iter.Seq2[*pb.Channel, error] {
	return pages(ctx, c.Channels.ListChannels, req, (*pb.ListChannelsResponse).GetItems)
}

// AllDeliveries yields a channel's deliveries, newest first.
func (c *Client) AllDeliveries(ctx context.Context, req *pb.ListDeliveriesRequest) iter.Seq2[*pb.Delivery, error] {
	return pages(ctx, c.Channels.ListDeliveries, req, (*pb.ListDeliveriesResponse).GetItems)
}

// AllSecrets yields the names of the caller's secrets, newest first.
func (c *Client) AllSecrets(ctx context.Context, req *pb.ListSecretsRequest) iter.Seq2[*pb.Secret, error] {
	return pages(ctx, c.Secrets.ListSecrets, req, (*pb.ListSecretsResponse).GetItems)
}

// AllCalendars yields the caller's calendars, newest first.
func (c *Client) AllCalendars(ctx context.Context, req *pb.ListCalendarsRequest) iter.Seq2[*pb.Calendar, error] {
	return pages(ctx, c.Calendars.ListCalendars, req, (*pb.ListCalendarsResponse).GetItems)
}

// AllNotifications yields the caller's notifications, newest first.
func (c *Client) AllNotifications(ctx context.Context, req *pb.ListNotificationsRequest) iter.Seq2[*pb.Notification, error] {
	return pages(ctx, c.Notifications.ListNotifications, req, (*pb.ListNotificationsResponse).GetNotifications)
}

// AllTokens yields a user's API tokens, newest first.
func (c *Client) AllTokens(ctx context.Context, req *pb.ListTokensRequest) iter.Seq2[*pb.Token, error] {
	return pages(ctx, c.Account.ListTokens, req, (*pb.ListTokensResponse).GetItems)
}

// AllUsers yields the users of an admin's tenant, newest first.
func (c *Client) AllUsers(ctx context.Context, req *pb.ListUsersRequest) iter.Seq2[*pb.User, error] {
	return pages(ctx, c.Admin.ListUsers, req, (*pb.ListUsersResponse).GetItems)
}

// AllTenants yields the tenants that an admin may see.
func (c *Client) AllTenants(ctx context.Context, req *pb.ListTenantsRequest) iter.Seq2[*pb.Tenant, error] {
	return pages(ctx, c.Admin.ListTenants, req, (*pb.ListTenantsResponse).GetItems)
}

// AllTenantTasks yields the tasks of everyone in an admin's tenant.
func (c *Client) AllTenantTasks(ctx context.Context, req *pb.ListTenantTasksRequest) iter.Seq2[*pb.TenantTask, error] {
	return pages(ctx, c.Ownership.ListTenantTasks, req, (*pb.ListTenantTasksResponse).GetItems)
}

// AllApprovals yields the caller's approvals that match req, newest first: by default those that wait.
func (c *Client) AllApprovals(ctx context.Context, req *pb.ListApprovalsRequest) iter.Seq2[*pb.Approval, error] {
	return pages(ctx, c.Approvals.ListApprovals, req, (*pb.ListApprovalsResponse).GetItems)
}

// AllGrants yields the caller's grants, newest first.
func (c *Client) AllGrants(ctx context.Context, req *pb.ListGrantsRequest) iter.Seq2[*pb.Grant, error] {
	return pages(ctx, c.Approvals.ListGrants, req, (*pb.ListGrantsResponse).GetItems)
}

// AllIntegrations yields the tenant's apps, MCP servers and outside agents, newest first.
func (c *Client) AllIntegrations(ctx context.Context, req *pb.ListIntegrationsRequest) iter.Seq2[*pb.Integration, error] {
	return pages(ctx, c.Integrations.ListIntegrations, req, (*pb.ListIntegrationsResponse).GetItems)
}

// Transcript returns all of a session's messages, oldest first.
func (c *Client) Transcript(ctx context.Context, sessionID string) ([]*pb.Message, error) {
	return Collect(c.AllMessages(ctx, &pb.ListMessagesRequest{SessionId: sessionID}))
}

// Collect gathers all that an iterator yields, or returns its error.
func Collect[T any](seq iter.Seq2[T, error]) ([]T, error) {
	var all []T
	for item, err := range seq {
		if err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, nil
}

// pages relies on every list request having a string field named cursor.
func pages[Request proto.Message, Page interface{ GetNextCursor() string }, Item any](
	ctx context.Context,
	list func(context.Context, Request, ...grpc.CallOption) (Page, error),
	first Request,
	items func(Page) []Item,
) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		req := first.ProtoReflect().New()
		proto.Merge(req.Interface(), first)
		cursor := req.Descriptor().Fields().ByName("cursor")
		for {
			page, err := list(ctx, req.Interface().(Request))
			if err != nil {
				var none Item
				yield(none, err)
				return
			}
			for _, item := range items(page) {
				if !yield(item, nil) {
					return
				}
			}
			if page.GetNextCursor() == "" {
				return
			}
			req.Set(cursor, protoreflect.ValueOfString(page.GetNextCursor()))
		}
	}
}
