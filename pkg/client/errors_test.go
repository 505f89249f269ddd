package client_test

import (
	"fmt"
	"io"
	"slices"
	"testing"

	"google.golang.org/grpc/codes"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
)

func TestAsErrorReadsTheDetails(t *testing.T) {
	t.Parallel()
	c := newUser(t)
	group, err := c.Groups.CreateGroup(t.Context(), &pb.CreateGroupRequest{Name: "g"})
	check(t, err)
	task, err := c.Tasks.CreateTask(t.Context(), &pb.CreateTaskRequest{Task: client.Manual().Apply(&pb.Task{Name: "t", Prompt: new("p"), GroupId: &group.Id})})
	check(t, err)

	_, err = c.Groups.DeleteGroup(t.Context(), &pb.DeleteGroupRequest{Id: group.Id, Force: new(false)})
	got, ok := client.AsError(fmt.Errorf("tidying up: %w", err))
	if !ok || got.Code != codes.FailedPrecondition || got.Field != "force" || got.Error() != "force: "+got.Reason ||
		!slices.Equal(got.Tasks, []client.NamedTask{{ID: task.Id, Name: "t"}}) {
		t.Errorf("got %#v from %v", got, err)
	}
	for _, err := range []error{nil, io.EOF} {
		if got, ok := client.AsError(err); ok {
			t.Errorf("got %#v from %v", got, err)
		}
	}
}
