package catalog

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strconv"

	"github.com/google/uuid"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/changes"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/pluginspec"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

// An Install is one upload of a WASM plugin.
type Install struct {
	Name string
	ID   uuid.UUID
}

// changePlugins runs change, and then refreshes the handlers.
func (s *Store) changePlugins(ctx context.Context, change func(*dbgen.Queries) error) error {
	return s.db.Tx(ctx, func(q *dbgen.Queries) error {
		if err := change(q); err != nil {
			return err
		}
		return refreshHandlers(ctx, q)
	})
}

func upsertPlugin(ctx context.Context, q *dbgen.Queries, kind string, spec pluginspec.Spec, module []byte) error {
	rows, err := q.UpsertPlugin(ctx, dbgen.UpsertPluginParams{
		Name: spec.Name, Kind: kind, Manifest: spec.PluginManifest, Module: module, InstallID: postgres.NewID(), Loaded: module == nil,
	})
	if err == nil && (rows == 0 || spec.Name == pluginspec.Host && kind != vocab.PluginHost) {
		return fault.Conflict("a plugin of another kind is already named %s", spec.Name)
	}
	return err
}

// DeclarePlugin records a plugin that is built into an executor. Handlers that this build lacks are left alone: other executors may still have them.
func DeclarePlugin(ctx context.Context, q *dbgen.Queries, kind string, spec pluginspec.Spec) error {
	if err := upsertPlugin(ctx, q, kind, spec, nil); err != nil {
		return err
	}
	return saveHandlers(ctx, q, spec)
}

// InstallPlugin saves a WASM plugin for executors to load. Until one has, the handlers and tasks of an earlier install stand.
func (s *Store) InstallPlugin(ctx context.Context, spec pluginspec.Spec, module []byte) (*pb.Plugin, error) {
	err := s.db.Tx(ctx, func(q *dbgen.Queries) error {
		verb := vocab.WasUpdated
		if _, err := getPlugin(ctx, q, spec.Name); fault.Is(err, codes.NotFound) {
			verb = vocab.WasCreated
		} else if err != nil {
			return err
		}
		if err := upsertPlugin(ctx, q, vocab.PluginWASM, spec, module); err != nil {
			return err
		}
		if err := recordPlugin(ctx, q, verb, spec.Name, changes.Field("sha256", "", fmt.Sprintf("%x", sha256.Sum256(module)))); err != nil {
			return err
		}
		return postgres.Signal(ctx, q, postgres.PluginsChanged)
	})
	if err != nil {
		return nil, err
	}
	return s.GetPlugin(ctx, spec.Name)
}

// Installs returns the WASM plugins that executors should have.
func (s *Store) Installs(ctx context.Context) (installs []Install, err error) {
	rows, err := s.db.Queries.ListPlugins(ctx, "")
	for _, row := range rows {
		if row.Kind == vocab.PluginWASM && row.Enabled {
			installs = append(installs, Install{row.Name, row.InstallID})
		}
	}
	return installs, err
}

// Module returns what was uploaded, unless it has been replaced.
func (s *Store) Module(ctx context.Context, install Install) (*pb.PluginManifest, []byte, error) {
	row, err := s.db.Queries.GetModule(ctx, install.Name, install.ID)
	return row.Manifest, row.Module, postgres.Found("plugin", err)
}

// MarkLoaded makes an install's handlers the plugin's, and reports whether this is the first executor to load it.
func MarkLoaded(ctx context.Context, q *dbgen.Queries, install Install, spec pluginspec.Spec) (first bool, err error) {
	if marked, err := q.MarkLoaded(ctx, install.Name, install.ID); err != nil || marked == 0 {
		return false, err
	}
	return true, errors.Join(q.WithdrawHandlers(ctx, install.Name), saveHandlers(ctx, q, spec))
}

// PluginFailed records why an install could not be loaded.
func (s *Store) PluginFailed(ctx context.Context, install Install, cause error) error {
	return s.changePlugins(ctx, func(q *dbgen.Queries) error {
		_, err := q.MarkFailed(ctx, text.Clip(text.Clean(cause.Error()), core.MaxDetailBytes), install.Name, install.ID)
		return err
	})
}

// EnablePlugin switches a plugin on or off.
func (s *Store) EnablePlugin(ctx context.Context, name string, enabled bool) (*pb.Plugin, error) {
	err := s.changePlugins(ctx, func(q *dbgen.Queries) error {
		if name == pluginspec.Host {
			return fault.Conflict("Belfry's own maintenance cannot be disabled, but each of its tasks can be paused")
		}
		row, err := getPlugin(ctx, q, name)
		if err != nil || row.Enabled == enabled {
			return err
		}
		if err := q.EnablePlugin(ctx, enabled, name); err != nil {
			return err
		}
		return recordPlugin(ctx, q, vocab.WasUpdated, name, changes.Field("enabled", strconv.FormatBool(row.Enabled), strconv.FormatBool(enabled)))
	})
	if err != nil {
		return nil, err
	}
	return s.GetPlugin(ctx, name)
}

// RemovePlugin forgets a plugin, unless executors have it built in.
func (s *Store) RemovePlugin(ctx context.Context, who core.Caller, name string, force bool) error {
	return s.changePlugins(ctx, func(q *dbgen.Queries) error {
		row, err := getPlugin(ctx, q, name)
		if err != nil {
			return err
		}
		if row.Kind != vocab.PluginWASM && row.Present {
			return fault.Conflict("%s is built into executors, and can be removed only once none has it", name)
		}
		if err := (Removal{"plugin", name, force}).Check(ctx, q, who); err != nil {
			return err
		}
		if err := q.WithdrawHandlers(ctx, name); err != nil {
			return err
		}
		if err := q.DeletePlugin(ctx, name); err != nil {
			return err
		}
		return recordPlugin(ctx, q, vocab.WasDeleted, name)
	})
}

func recordPlugin(ctx context.Context, q *dbgen.Queries, verb, name string, fields ...*pb.FieldChange) error {
	return changes.Record(ctx, q, changes.Change{Kind: vocab.OfPlugin, Verb: verb, Name: name, Readers: changes.Operators, Fields: fields})
}

// GetPlugin returns one plugin.
func (s *Store) GetPlugin(ctx context.Context, name string) (*pb.Plugin, error) {
	row, err := getPlugin(ctx, s.db.Queries, name)
	return pluginMessage(row), err
}

func getPlugin(ctx context.Context, q *dbgen.Queries, name string) (dbgen.ListPluginsRow, error) {
	rows, err := q.ListPlugins(ctx, name)
	if err != nil {
		return dbgen.ListPluginsRow{}, err
	}
	if name == "" || len(rows) == 0 {
		return dbgen.ListPluginsRow{}, fault.NotFound("plugin")
	}
	return rows[0], nil
}

// ListPlugins returns every plugin.
func (s *Store) ListPlugins(ctx context.Context) ([]*pb.Plugin, error) {
	rows, err := s.db.Queries.ListPlugins(ctx, "")
	return postgres.Map(rows, pluginMessage), err
}

func pluginMessage(row dbgen.ListPluginsRow) *pb.Plugin {
	plugin := &pb.Plugin{Name: row.Name, Kind: row.Kind, Error: row.Error, Manifest: row.Manifest, UpdatedAt: timestamppb.New(row.UpdatedAt)}
	switch {
	case !row.Enabled:
		plugin.Status = vocab.PluginDisabled
	case row.Error != nil:
		plugin.Status = vocab.PluginFailed
	case !row.Loaded:
		plugin.Status = vocab.PluginLoading
	case !row.Present:
		plugin.Status = vocab.PluginGone
	default:
		plugin.Status = vocab.PluginReady
	}
	return plugin
}
