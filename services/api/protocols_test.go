package api_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/dynamicpb"
)

// apiMethods returns every RPC of every service.
func apiMethods() map[string]protoreflect.MethodDescriptor {
	methods := map[string]protoreflect.MethodDescriptor{}
	protoregistry.GlobalFiles.RangeFilesByPackage("belfry.v1", func(file protoreflect.FileDescriptor) bool {
		for i := range file.Services().Len() {
			service := file.Services().Get(i)
			for j := range service.Methods().Len() {
				methods[string(service.Methods().Get(j).Name())] = service.Methods().Get(j)
			}
		}
		return true
	})
	return methods
}

// A protocol makes a call, and returns the HTTP status that its outcome stands for, and the answer's text.
type protocol func(who actor, method protoreflect.MethodDescriptor, request object) (int, string)

func overGRPC(who actor, method protoreflect.MethodDescriptor, request object) (int, string) {
	in, out := dynamicpb.NewMessage(method.Input()), dynamicpb.NewMessage(method.Output())
	if err := protojson.Unmarshal([]byte(encode(who.t, request)), in); err != nil {
		who.t.Fatal(err)
	}
	if method.Name() == "SignOut" {
		// It ends the token with which it is called.
		if spare := who.post("/api/tokens", object{}); spare.status == 200 {
			who.token = spare.text("token")
		}
	}
	who.grpc = cmp.Or(who.elsewhere[string(method.Parent().Name())], who.grpc)
	c := who.client()
	defer c.Close()
	err := c.Conn().Invoke(who.t.Context(), fmt.Sprintf("/%s/%s", method.Parent().FullName(), method.Name()), in, out)
	statuses := map[codes.Code]int{codes.OK: 200, codes.Unauthenticated: 401, codes.PermissionDenied: 403, codes.NotFound: 404, codes.FailedPrecondition: 409, codes.InvalidArgument: 422, codes.ResourceExhausted: 429}
	return statuses[status.Code(err)], fmt.Sprint(protojson.Format(out), err)
}

// rawRoutes are the routes of the RPCs whose bodies are not JSON.
var rawRoutes = map[string]string{
	"InstallPlugin": "POST /api/admin/plugins",
	"AuditFiles":    "POST /api/build/audit/files",
	"StreamSession": "GET /api/build/sessions/{id}/scheduled-run-events",
	"GetFile":       "GET /api/build/sessions/{id}/files/{path...}",
	"GetOutput":     "GET /api/build/runs/{id}/outputs/{path...}",
}

// withoutREST are the services that the OpenAPI file leaves out. What routes they have are in otherRoutes.
var withoutREST = []string{"SignInService", "TriggerService", "PingService", "DispatcherService", "ExecutorService"}

// overREST finds the route in the OpenAPI file that the server gives out.
func overREST(who actor, method protoreflect.MethodDescriptor, request object) (int, string) {
	var got answer
	switch route, isRaw := rawRoutes[string(method.Name())]; {
	case method.Name() == "InstallPlugin":
		got = who.installPlugin(encode(who.t, request["manifest"]), "\x00asm")
	case method.Name() == "AuditFiles":
		got = who.auditFiles()
	case isRaw:
		route = strings.NewReplacer("GET ", "", "sessions/{id}", "sessions/{session_id}", "runs/{id}", "runs/{run_id}", "...", "").Replace(route)
		got = callRoute(who, "GET", route, request)
	case slices.Contains(withoutREST, string(method.Parent().Name())):
		return overGRPC(who, method, request)
	default:
		return overGateway(who, method, request)
	}
	return got.status, got.body
}

var openAPI struct {
	read  sync.Once
	Paths map[string]map[string]struct{ OperationID string }
}

func overGateway(who actor, method protoreflect.MethodDescriptor, request object) (int, string) {
	openAPI.read.Do(func() {
		if err := json.Unmarshal([]byte(who.get("/api/openapi.json").body), &openAPI); err != nil {
			who.t.Error(err)
		}
	})
	for route, operations := range openAPI.Paths {
		for verb, operation := range operations {
			if operation.OperationID == fmt.Sprintf("%s_%s", method.Parent().Name(), method.Name()) {
				got := callRoute(who, strings.ToUpper(verb), route, request)
				if verb == "delete" && got.status == 204 {
					return 200, got.body
				}
				return got.status, got.body
			}
		}
	}
	return 0, "no REST route"
}

func callRoute(who actor, verb, route string, request object) answer {
	body, query := object{}, url.Values{}
	for name, value := range request {
		switch resource, isBody := value.(object); {
		case strings.Contains(route, "{"+name+"}"):
			route = strings.Replace(route, "{"+name+"}", value.(string), 1)
		case isBody:
			body = resource
		case verb == "GET":
			query.Set(name, value.(string))
		default:
			body[name] = value
		}
	}
	return who.call(verb, route+"?"+query.Encode(), body)
}
