package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/belfry-scheduler/belfry/services/internal/fault"
)

var errNoRoute = refuse(http.StatusNotFound, "no such route: /api/openapi3.json lists them")

var errorCodes = map[int]string{
	http.StatusBadRequest:            "INVALID_INPUT",
	http.StatusUnauthorized:          "UNAUTHENTICATED",
	http.StatusForbidden:             "FORBIDDEN",
	http.StatusNotFound:              "NOT_FOUND",
	http.StatusMethodNotAllowed:      "METHOD_NOT_ALLOWED",
	http.StatusConflict:              "CONFLICT",
	http.StatusRequestEntityTooLarge: "PAYLOAD_TOO_LARGE",
	http.StatusUnprocessableEntity:   "INVALID_INPUT",
	http.StatusTooManyRequests:       "RATE_LIMITED",
	http.StatusServiceUnavailable:    "UNAVAILABLE",
	http.StatusGatewayTimeout:        "TIMEOUT",
}

// An httpError is the body of every answer that is not a success.
type httpError struct {
	status int
	Code   string `json:"error_code"`
	Detail string `json:"detail"`
	// With a field, Detail is the field and the reason.
	Field      string       `json:"field,omitempty"`
	Reason     string       `json:"reason,omitempty"`
	Tasks      []fault.Task `json:"tasks,omitempty"`
	OtherTasks int          `json:"other_tasks,omitempty"`
}

func (e *httpError) Error() string { return e.Detail }

func refuse(status int, format string, args ...any) *httpError {
	return &httpError{status: status, Code: cmp.Or(errorCodes[status], "INTERNAL"), Detail: fmt.Sprintf(format, args...)}
}

func toHTTP(err error) *httpError {
	if answer, ok := errors.AsType[*httpError](err); ok {
		return answer
	}
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		return fromFault(refusal)
	}
	switch answer, ok := status.FromError(err); {
	case !ok:
		return refuse(http.StatusInternalServerError, "internal error")
	case answer.Code() == codes.DeadlineExceeded:
		return refuse(http.StatusGatewayTimeout, "the request took too long, and was given up")
	default:
		return fromFault(fault.FromStatus(answer))
	}
}

func fromFault(refusal *fault.Error) *httpError {
	answer := refuse(httpStatus(refusal.Code), "%s", refusal)
	answer.Tasks, answer.OtherTasks = refusal.Tasks, refusal.OtherTasks
	if refusal.Field != "" {
		answer.Field, answer.Reason = refusal.Field, refusal.Reason
	}
	return answer
}

func httpStatus(code codes.Code) int {
	switch code {
	case codes.InvalidArgument:
		return http.StatusUnprocessableEntity
	case codes.FailedPrecondition:
		return http.StatusConflict
	}
	return runtime.HTTPStatusFromCode(code)
}

func writeError(w http.ResponseWriter, err error) {
	answer := toHTTP(err)
	if answer.status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", `Bearer realm="belfry"`)
	}
	if answer.status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "1")
	}
	w.Header().Set("Content-Type", jsonType)
	w.WriteHeader(answer.status)
	_ = json.NewEncoder(w).Encode(answer)
}

func handleError(_ context.Context, _ *runtime.ServeMux, _ runtime.Marshaler, w http.ResponseWriter, _ *http.Request, err error) {
	writeError(w, err)
}

func handleRoutingError(_ context.Context, _ *runtime.ServeMux, _ runtime.Marshaler, w http.ResponseWriter, r *http.Request, status int) {
	if status == http.StatusMethodNotAllowed {
		writeError(w, refuse(status, "this route does not take %.20s", r.Method))
		return
	}
	writeError(w, errNoRoute)
}
