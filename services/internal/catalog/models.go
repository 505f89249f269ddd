package catalog

import (
	"cmp"
	"context"
	"slices"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/changes"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/prices"
)

// DeclareModels records the models that an executor has. The first is its default.
func (s *Store) DeclareModels(ctx context.Context, names []string) error {
	return s.db.Tx(ctx, func(q *dbgen.Queries) error {
		if err := q.DeclareModels(ctx, names); err != nil {
			return err
		}
		return q.SetDefaultModel(ctx, names[0])
	})
}

// Models returns every model that is known, by name.
func (s *Store) Models(ctx context.Context) ([]*pb.Model, error) {
	rows, err := s.db.Queries.ListModels(ctx)
	return postgres.Map(rows, modelOf), err
}

func modelOf(r dbgen.ListModelsRow) *pb.Model {
	m := r.Model
	model := &pb.Model{Name: m.Name, ContextTokens: m.ContextTokens, Available: r.Available, IsDefault: m.IsDefault}
	if m.InputPrice != nil {
		model.Price = &pb.Price{Input: *m.InputPrice, Output: postgres.Value(m.OutputPrice), CachedInput: m.CachedInputPrice}
	}
	if model.ListPrice = prices.Listed(m.Name); model.ListPrice != nil {
		model.ListPriceDate = prices.ListDate
	}
	return model
}

// Model returns what is known of one model, which may be only its name.
func (s *Store) Model(ctx context.Context, name string) (*pb.Model, error) {
	models, err := s.Models(ctx)
	if i := slices.IndexFunc(models, func(m *pb.Model) bool { return m.Name == name }); i >= 0 {
		return models[i], nil
	}
	return &pb.Model{Name: name}, err
}

// SetModel replaces a model's price and context size.
func (s *Store) SetModel(ctx context.Context, model *pb.Model) (*pb.Model, error) {
	p := dbgen.SetModelParams{Name: model.Name, ContextTokens: model.ContextTokens}
	if price := model.Price; price != nil {
		p.InputPrice, p.OutputPrice, p.CachedInputPrice = &price.Input, &price.Output, price.CachedInput
	}
	err := s.db.Tx(ctx, func(q *dbgen.Queries) error {
		rows, err := q.ListModels(ctx)
		if err != nil {
			return err
		}
		before := &pb.Model{}
		if i := slices.IndexFunc(rows, func(r dbgen.ListModelsRow) bool { return r.Model.Name == model.Name }); i >= 0 {
			saved := modelOf(rows[i])
			before.Price, before.ContextTokens = saved.Price, saved.ContextTokens
		}
		if err := q.SetModel(ctx, p); err != nil {
			return err
		}
		return changes.Record(ctx, q, changes.Change{
			Kind: vocab.OfModel, Name: model.Name, Readers: changes.Operators, Before: before, After: &pb.Model{Price: model.Price, ContextTokens: model.ContextTokens},
		})
	})
	if err != nil {
		return nil, err
	}
	return s.Model(ctx, model.Name)
}

// checkModel refuses a model that no executor has had, and a limit on money that could not be counted.
func checkModel(ctx context.Context, q *dbgen.Queries, task *pb.Task) error {
	if task.Model == nil && len(task.FallbackModels) == 0 && !policy.NeedsPrice(task.Budget) {
		return nil
	}
	rows, err := q.ListModels(ctx)
	if err != nil {
		return err
	}
	// check takes an empty name for the default model.
	check := func(field, name string) error {
		i := slices.IndexFunc(rows, func(r dbgen.ListModelsRow) bool {
			return r.Model.Configured && (r.Model.Name == name || name == "" && r.Model.IsDefault)
		})
		switch {
		case i < 0 && name != "":
			return fault.Invalid(field, "no executor is configured with %.80q", name)
		case !policy.NeedsPrice(task.Budget):
			return nil
		case i < 0:
			return fault.Invalid("budget", "cannot limit money, because no model is configured, and so there is no price")
		case prices.Of(modelOf(rows[i])) == nil:
			return fault.Invalid("budget", "cannot limit money, because %s has no price: an operator can set one", rows[i].Model.Name)
		}
		return nil
	}
	err = check("model", task.GetModel())
	for _, name := range task.FallbackModels {
		err = cmp.Or(err, check("fallback_models", name))
	}
	return err
}
