package rpc

import (
	"context"
	"slices"

	"github.com/google/uuid"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
)

// openToReaders is what a token for reading may call besides the methods that only read. A sign-in inherits the scope.
var openToReaders = []string{
	pb.SignInService_SignIn_FullMethodName, pb.SignInService_SignOut_FullMethodName, pb.AccountService_CreateLoginCode_FullMethodName,
}

// openToRunners is all that a token for running tasks may call. Each method has a function that finds the ID of the task, run or session that its request is about.
var openToRunners = map[string]func(request any) string{
	// The first three are about no one task. ListTasks leaves out those that the token does not name.
	pb.AccountService_GetMe_FullMethodName:   nil,
	pb.TeamService_ListTeams_FullMethodName:  nil,
	pb.TaskService_ListTasks_FullMethodName:  nil,
	pb.TaskService_GetTask_FullMethodName:    idOf((*pb.GetTaskRequest).GetId),
	pb.TaskService_RunTaskNow_FullMethodName: idOf((*pb.RunTaskNowRequest).GetId),

	pb.RunService_ListRuns_FullMethodName:          idOf((*pb.ListRunsRequest).GetTaskId),
	pb.RunService_ListTaskRuns_FullMethodName:      idOf((*pb.ListTaskRunsRequest).GetTaskId),
	pb.RunService_GetRun_FullMethodName:            idOf((*pb.GetRunRequest).GetId),
	pb.RunService_GetRunLog_FullMethodName:         idOf((*pb.GetRunLogRequest).GetId),
	pb.RunService_GetChain_FullMethodName:          idOf((*pb.GetChainRequest).GetRunId),
	pb.RunService_ListOutputs_FullMethodName:       idOf((*pb.ListOutputsRequest).GetRunId),
	pb.RunService_GetOutput_FullMethodName:         idOf((*pb.GetOutputRequest).GetRunId),
	pb.SessionService_StreamSession_FullMethodName: idOf((*pb.StreamSessionRequest).GetSessionId),
}

func idOf[Request any](id func(Request) string) func(any) string {
	return func(request any) string { return id(request.(Request)) }
}

var errOnlyRuns = fault.Forbidden("this token may only start the tasks that it names, and follow their runs")

// checkScope refuses a method that a token is not for.
func checkScope(method string, scope core.Scope) error {
	switch scope.Name {
	case vocab.ScopeFull:
		return nil
	case vocab.ScopeRead:
		if ruleOf(method).role == core.Viewer || slices.Contains(openToReaders, method) {
			return nil
		}
		return fault.Forbidden("this token may only read")
	case vocab.ScopeRun:
		if _, open := openToRunners[method]; open {
			return nil
		}
	}
	return errOnlyRuns
}

// A Coverage reports whether an ID is that of one of a scope's tasks, or of a run or session that came of one.
type Coverage func(ctx context.Context, scope core.Scope, id uuid.UUID) (bool, error)

// ServeRunners lets tokens for running tasks reach what covers allows. Without it they reach no task. It must be called before Serve.
func (s *Server) ServeRunners(covers Coverage) { s.covers = covers }

// checkSubject refuses a request that is about another task than those which its token names.
func (s *Server) checkSubject(ctx context.Context, method string, request any) error {
	scope := Caller(ctx).Scope
	if scope.Name != vocab.ScopeRun || openToRunners[method] == nil {
		return nil
	}
	id, err := uuid.Parse(openToRunners[method](request))
	if err != nil || s.covers == nil {
		return errOnlyRuns
	}
	if covered, err := s.covers(ctx, scope, id); !covered {
		return fault.First(err, errOnlyRuns)
	}
	return nil
}
