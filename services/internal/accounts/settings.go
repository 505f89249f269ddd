package accounts

import (
	"context"

	"google.golang.org/protobuf/proto"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/changes"
	"github.com/belfry-scheduler/belfry/services/internal/netguard"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

// Settings returns the deployment's settings.
func (s *Store) Settings(ctx context.Context) (*pb.Settings, error) {
	row, err := s.settings.Ask(ctx, struct{}{})
	return settingsMessage(row), err
}

// PrivateHosts returns the setting private_hosts, as a netguard.Guard asks for it.
func (s *Store) PrivateHosts(ctx context.Context) (netguard.Hosts, error) {
	row, err := s.settings.Ask(ctx, struct{}{})
	return row.PrivateHosts, err
}

// UpdateSettings saves what edit makes of the settings.
func (s *Store) UpdateSettings(ctx context.Context, edit func(*pb.Settings) error) (*pb.Settings, error) {
	return postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (*pb.Settings, error) {
		row, err := q.LockSettings(ctx)
		if err != nil {
			return nil, err
		}
		settings := settingsMessage(row)
		before := proto.CloneOf(settings)
		if err := edit(settings); err != nil {
			return nil, err
		}
		change := changes.Change{Kind: vocab.OfSettings, Readers: changes.Operators, Before: before, After: settings}
		if err := changes.Record(ctx, q, change); err != nil {
			return nil, err
		}
		return settings, q.UpdateSettings(ctx, dbgen.UpdateSettingsParams{
			Enabled: settings.Enabled, ShellEnabled: settings.ShellEnabled,
			RetentionDays: settings.Retention.GetDays(), RetentionCount: settings.Retention.GetCount(),
			ExecutorLogLevel: settings.ExecutorLogLevel, WorkspaceRetentionHours: settings.WorkspaceRetentionHours,
			AllowPrivateWebhooks: settings.AllowPrivateWebhooks, PrivateHosts: settings.PrivateHosts,
		})
	})
}

func settingsMessage(s dbgen.Setting) *pb.Settings {
	return &pb.Settings{
		Enabled: s.Enabled, ShellEnabled: s.ShellEnabled,
		Retention:        &pb.Retention{Days: s.RetentionDays, Count: s.RetentionCount},
		ExecutorLogLevel: s.ExecutorLogLevel, WorkspaceRetentionHours: s.WorkspaceRetentionHours, AllowPrivateWebhooks: s.AllowPrivateWebhooks,
		PrivateHosts: s.PrivateHosts,
	}
}
