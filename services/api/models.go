package api

import (
	"context"
	"strings"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
)

const (
	maxPrice         = 1e9
	minContextTokens = 2000
	maxContextTokens = 100_000_000
)

func (s *integrationService) ListModels(ctx context.Context, _ *pb.ListModelsRequest) (*pb.ListModelsResponse, error) {
	models, err := s.store.Catalog.Models(ctx)
	return &pb.ListModelsResponse{Items: models}, err
}

func (s *integrationService) SetModel(ctx context.Context, req *pb.SetModelRequest) (*pb.Model, error) {
	model := req.Model
	if !strings.Contains(model.GetName(), "/") {
		return nil, fault.Invalid("name", "must be as in BELFRY_MODEL, such as openai/NAME")
	}
	for _, price := range []float64{model.Price.GetInput(), model.Price.GetOutput(), model.Price.GetCachedInput()} {
		if !(price >= 0 && price <= maxPrice) {
			return nil, fault.Invalid("price", "must be from 0 to %.0f dollars for a million tokens, not %g", maxPrice, price)
		}
	}
	err := fault.Name("name", &model.Name)
	if err == nil && model.ContextTokens != nil {
		err = fault.Between("context_tokens", *model.ContextTokens, minContextTokens, maxContextTokens)
	}
	if err != nil {
		return nil, err
	}
	return s.store.Catalog.SetModel(ctx, model)
}
