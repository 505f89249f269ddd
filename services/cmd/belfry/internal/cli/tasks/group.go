package tasks

import (
	"context"
	"fmt"

	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
)

// GroupCommands are those of `belfry group`.
type GroupCommands struct {
	console.Connection

	Create groupCreate `cmd:"" help:"Make a group."`
	List   groupList   `cmd:"" help:"List groups, newest first."`
	Rename groupRename `cmd:"" help:"Rename a group."`
	Delete groupDelete `cmd:"" help:"Remove a group. Its tasks stay."`
}

type groupCreate struct {
	Name string `arg:"" help:"The group's name."`
}

func (c *groupCreate) Run(ctx context.Context, r *console.Remote) error {
	group, err := r.Groups.CreateGroup(ctx, &pb.CreateGroupRequest{Name: c.Name})
	if err != nil {
		return err
	}
	return r.Confirm(group, "Created group %s (%s).", group.Name, group.Id)
}

type groupList struct{ console.Paging }

func (c *groupList) Run(ctx context.Context, r *console.Remote) error {
	t := console.Table[*pb.Group]{
		Header: []string{"NAME", "CREATED", "ID"},
		Row: func(g *pb.Group) []string {
			return []string{console.Clip(g.Name, console.NameWidth), console.LocalTime(g.CreatedAt), g.Id}
		},
		Empty: "No groups yet. Make one with `belfry group create NAME`.",
	}
	return console.PrintList(ctx, r, c.Paging, t, r.Groups.ListGroups, &pb.ListGroupsRequest{}, (*pb.ListGroupsResponse).GetItems)
}

type groupRename struct {
	Group string `arg:"" help:"The group's name or ID."`
	Name  string `arg:"" help:"Its new name."`
}

func (c *groupRename) Run(ctx context.Context, r *console.Remote) error {
	id, err := r.GroupID(ctx, c.Group)
	if err != nil {
		return err
	}
	group, err := r.Groups.RenameGroup(ctx, &pb.RenameGroupRequest{Id: id, Name: c.Name})
	if err != nil {
		return err
	}
	return r.Confirm(group, "Renamed the group to %s.", group.Name)
}

type groupDelete struct {
	Group string `arg:"" help:"The group's name or ID."`
	console.ForceFlag
}

func (c *groupDelete) Run(ctx context.Context, r *console.Remote) error {
	id, err := r.GroupID(ctx, c.Group)
	if err != nil {
		return err
	}
	return c.Remove(ctx, r, fmt.Sprintf("Deleted group %s. Its tasks stay, in no group.", c.Group), func(force bool) (*emptypb.Empty, error) {
		return r.Groups.DeleteGroup(ctx, &pb.DeleteGroupRequest{Id: id, Force: &force})
	})
}

// groupName returns "" for an empty ID, and for that of a group which is gone.
func groupName(ctx context.Context, r *console.Remote, id string) (string, error) {
	if id == "" {
		return "", nil
	}
	for group, err := range r.AllGroups(ctx, nil) {
		if err != nil || group.Id == id {
			return group.GetName(), err
		}
	}
	return "", nil
}
