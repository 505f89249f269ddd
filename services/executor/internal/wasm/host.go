package wasm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/belfry-scheduler/belfry/pkg/plugin"
	"github.com/belfry-scheduler/belfry/pkg/plugin/guest"
)

const maxCallBytes = 8 << 20

type instanceKey struct{}

// An instance is the host's side of one running module.
type instance struct {
	module *Module
	// job is nil while the module is only being checked.
	job *plugin.Job
	// answer waits for the module to make room for it.
	answer []byte
	result *result
}

type result struct {
	Output json.RawMessage
	Error  string
}

// exportHost gives modules their two imports. A panic in either ends only the instance.
func exportHost(ctx context.Context, runtime wazero.Runtime) error {
	call := func(ctx context.Context, caller api.Module, at, size uint32) uint32 {
		request, ok := caller.Memory().Read(at, size)
		if !ok {
			panic("the request lies outside the module's memory")
		}
		in := ctx.Value(instanceKey{}).(*instance)
		var answer guest.Result
		var err error
		if answer.Output, err = in.serve(ctx, request); err != nil {
			answer = guest.Result{Error: err.Error()}
		}
		if in.answer, err = json.Marshal(answer); err != nil {
			panic(err)
		}
		return uint32(len(in.answer))
	}
	read := func(ctx context.Context, caller api.Module, at uint32) {
		if !caller.Memory().Write(at, ctx.Value(instanceKey{}).(*instance).answer) {
			panic("the room for the answer lies outside the module's memory")
		}
	}
	_, err := runtime.NewHostModuleBuilder("belfry").
		NewFunctionBuilder().WithFunc(call).Export("call").
		NewFunctionBuilder().WithFunc(read).Export("read").
		Instantiate(ctx)
	return err
}

// serve is the one gate between a module and the host.
func (in *instance) serve(ctx context.Context, request []byte) (any, error) {
	if len(request) > maxCallBytes {
		return nil, fmt.Errorf("a call to the host must be at most %d bytes", maxCallBytes)
	}
	var call guest.Call
	if err := json.Unmarshal(request, &call); err != nil {
		return nil, fmt.Errorf("reading the call: %w", err)
	}
	if call.Method == "result" {
		return nil, json.Unmarshal(call.Input, &in.result)
	}
	if service, _, _ := strings.Cut(call.Method, "."); !slices.Contains(in.module.spec.Services, service) {
		return nil, fmt.Errorf("denied: the manifest does not list the service %.40q", service)
	}
	if in.job == nil {
		return nil, errors.New("denied: services are only for handlers")
	}
	switch call.Method {
	case "kv.get":
		return with(ctx, call.Input, in.get)
	case "kv.set":
		return with(ctx, call.Input, in.set)
	case "http.fetch":
		return with(ctx, call.Input, in.fetch)
	case "secrets.get":
		return with(ctx, call.Input, in.secret)
	}
	return nil, fmt.Errorf("there is no method %.40q", call.Method)
}

func with[In any](ctx context.Context, encoded json.RawMessage, method func(context.Context, In) (any, error)) (any, error) {
	var input In
	if err := json.Unmarshal(encoded, &input); err != nil {
		return nil, fmt.Errorf("reading the input: %w", err)
	}
	return method(ctx, input)
}
