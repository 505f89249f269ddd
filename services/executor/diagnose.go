package executor

import (
	"cmp"
	"context"
	"time"

	"github.com/belfry-scheduler/belfry/services/executor/internal/model"
	"github.com/belfry-scheduler/belfry/services/executor/internal/sandbox"
)

// TryModels sends each of the options' models one short request, once, and returns the first failure.
func (o Options) TryModels(ctx context.Context) error {
	engines, err := o.engines(nil)
	for _, engine := range engines {
		var failure error
		ctx, cancel := context.WithCancel(ctx)
		request := model.Request{Messages: []model.Message{{Role: model.User, Text: "Say OK."}}, MaxOutputTokens: 16}
		_, err := engine.Model.Complete(ctx, request, model.Observer{Retry: func(cause error, _ time.Duration) { failure = cause; cancel() }})
		if cancel(); err != nil {
			return cmp.Or(failure, err)
		}
	}
	return err
}

// TrySandbox returns why this machine has no sandbox, or nil.
func TrySandbox() error {
	_, err := sandbox.New(sandbox.Options{})
	return err
}
