package api

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/api/internal/gateway"
	"github.com/belfry-scheduler/belfry/services/api/internal/webhook"
	"github.com/belfry-scheduler/belfry/services/internal/catalog"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
	"github.com/belfry-scheduler/belfry/services/internal/stores"
	"github.com/belfry-scheduler/belfry/services/internal/vault"
)

func (s *taskService) CreateTrigger(ctx context.Context, req *pb.CreateTriggerRequest) (*pb.Trigger, error) {
	who := rpc.Caller(ctx)
	id, err := s.startable(ctx, who, req.Id, nil)
	if err := fault.First(err, authorizeNewWork(who), s.store.Ownership.GuardURL(ctx, id)); err != nil {
		return nil, err
	}
	secret, err := s.store.Scheduling.CreateTrigger(ctx, who, id)
	return &pb.Trigger{Path: gateway.TriggerPath + secret}, err
}

func (s *taskService) DeleteTrigger(ctx context.Context, req *pb.DeleteTriggerRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, s.store.Scheduling.DeleteTrigger(ctx, rpc.Caller(ctx), rpc.ID(req.Id))
}

const maxTriggerHeaderBytes = 64 << 10

type triggerService struct {
	store *stores.Stores
	vault vault.Vault
}

func (s *triggerService) CallTrigger(ctx context.Context, req *pb.CallTriggerRequest) (*pb.RunTaskNowResponse, error) {
	owner := rpc.Caller(ctx)
	if !owner.Enabled {
		return nil, fault.Forbidden("Belfry is switched off for the task's owner")
	}
	if len(req.Body) > gateway.MaxTriggerBytes {
		return nil, fault.Invalid("body", "must be at most %d bytes", gateway.MaxTriggerBytes)
	}
	if err := fault.First(checkTriggerHeaders(req.Headers), s.store.Ownership.GuardTrigger(ctx, owner.CredentialID)); err != nil {
		return nil, err
	}
	task, err := s.store.Listing.GetTask(ctx, owner, owner.CredentialID)
	if err != nil {
		return nil, err
	}
	call := webhook.Read(req.Headers, req.Body)
	if err := s.verify(ctx, owner, task.Trigger, call); err != nil {
		return nil, err
	}
	if why := call.Ignored(task.Trigger.GetEvents()); why != "" {
		return &pb.RunTaskNowResponse{Ignored: &why}, nil
	}
	input := core.RunInput{Trigger: vocab.TriggerURL, Body: req.Body, Event: call.Event, Params: core.Params{}}
	for _, param := range task.Params {
		if value, given := req.Params[param.Name]; given {
			input.Params[param.Name] = value
		}
	}
	if input.Headers, err = call.Passed(task.Trigger.GetHeaders()); err != nil {
		return nil, err
	}
	key := cmp.Or(req.IdempotencyKey, call.Delivery())
	if task.Trigger.GetSignature() == vocab.SignatureStandardWebhooks {
		// Only this ID is signed, so only it keeps a recorded call from being played again.
		key = call.Delivery()
	}
	return runNowResponse(s.store.Scheduling.RunNow(ctx, owner, owner.CredentialID, input, key))
}

func checkTriggerHeaders(headers map[string]string) error {
	var all strings.Builder
	for name, value := range headers {
		all.WriteString(name + value)
	}
	return fault.MaxBytes("headers", all.String(), maxTriggerHeaderBytes)
}

// verify refuses a call that lacks the signature which its task requires.
func (s *triggerService) verify(ctx context.Context, owner core.Caller, rules *pb.TriggerRules, call webhook.Call) error {
	if rules.GetSignature() == "" {
		return nil
	}
	secrets, err := s.store.Catalog.OpenSecrets(ctx, s.vault, owner.OwnerID, []string{rules.Secret})
	if errors.Is(err, catalog.ErrNoSecret) {
		return fault.Conflict("the secret with which the task checks signatures has been deleted")
	} else if err != nil {
		return err
	}
	if err := call.Verify(rules.Signature, secrets[rules.Secret], time.Now()); err != nil {
		return fault.Forbidden("%v", err)
	}
	return nil
}
