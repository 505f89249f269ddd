package client

import (
	"errors"
	"strconv"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// An Error is a call's refusal or failure, with its details read.
type Error struct {
	Code codes.Code
	// Detail is the cause in words.
	Detail string
	// Field is the path of the field at fault, where one is, and Reason is what is wrong with it.
	Field, Reason string
	// Tasks are up to 20 of those that the refusal is about, and OtherTasks counts the rest.
	Tasks      []NamedTask
	OtherTasks int
}

// A NamedTask is a task that a refusal is about.
type NamedTask struct{ ID, Name string }

func (e *Error) Error() string { return e.Detail }

// AsError reads the gRPC status in err's chain, and reports whether there is one.
func AsError(err error) (*Error, bool) {
	carrier, ok := errors.AsType[interface {
		error
		GRPCStatus() *status.Status
	}](err)
	if !ok {
		return nil, false
	}
	s := carrier.GRPCStatus()
	e := &Error{Code: s.Code(), Detail: s.Message()}
	for _, detail := range s.Details() {
		switch detail := detail.(type) {
		case *errdetails.BadRequest:
			for _, violation := range detail.FieldViolations {
				e.Field, e.Reason = violation.Field, violation.Description
			}
		case *errdetails.ResourceInfo:
			e.Tasks = append(e.Tasks, NamedTask{ID: detail.ResourceName, Name: detail.Description})
		case *errdetails.ErrorInfo:
			e.OtherTasks, _ = strconv.Atoi(detail.Metadata["other_tasks"]) // Absent is none.
		}
	}
	return e, true
}
