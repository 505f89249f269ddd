package notify

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/catalog"
	"github.com/belfry-scheduler/belfry/services/internal/changes"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/vault"
)

const maxChannels = 100

// A Channel is one as the notifier finds it, with its secrets still sealed.
type Channel struct {
	ID, OwnerID uuid.UUID
	// Destination is all of an e-mail address, and only the start of a URL.
	Kind, Destination string
	sealed            []byte
}

// ChannelSecrets are what a webhook needs. An e-mail channel has none.
type ChannelSecrets struct{ URL, SigningKey string }

func channelOf(row dbgen.Channel) Channel {
	return Channel{row.ID, row.OwnerID, row.Kind, row.Destination, row.Sealed}
}

// Open returns the channel's secrets.
func (c Channel) Open(ctx context.Context, v vault.Vault) (secrets ChannelSecrets, err error) {
	if c.sealed == nil {
		return secrets, nil
	}
	plain, err := v.Open(ctx, "channel/"+c.ID.String(), c.sealed)
	if err == nil {
		err = json.Unmarshal(plain, &secrets)
	}
	return secrets, err
}

func (s ChannelSecrets) seal(ctx context.Context, v vault.Vault, channel uuid.UUID) ([]byte, error) {
	if s == (ChannelSecrets{}) {
		return nil, nil
	}
	plain, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	return v.Seal(ctx, "channel/"+channel.String(), plain)
}

// CreateChannel adds one of the caller's.
func (s *Store) CreateChannel(ctx context.Context, v vault.Vault, who core.Caller, shown *pb.Channel, secrets ChannelSecrets) (*pb.Channel, error) {
	p := dbgen.InsertChannelParams{ID: postgres.NewID(), OwnerID: who.OwnerID, Name: shown.Name, Kind: shown.Kind, Destination: shown.Destination, IsDefault: shown.Default, Most: maxChannels}
	var err error
	if p.Sealed, err = secrets.seal(ctx, v, p.ID); err != nil {
		return nil, err
	}
	return postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (*pb.Channel, error) {
		row, err := q.InsertChannel(ctx, p)
		if errors.Is(err, pgx.ErrNoRows) {
			return nil, fault.Conflict("a user may have at most %d channels", maxChannels)
		} else if err != nil {
			return nil, postgres.Named("channel", shown.Name, err)
		}
		return channelMessage(row), changes.Record(ctx, q, channelChange(row, nil, channelMessage(row)))
	})
}

func channelChange(row dbgen.Channel, before, after *pb.Channel) changes.Change {
	return changes.Change{Kind: vocab.OfChannel, ID: row.ID.String(), Name: row.Name, Readers: changes.Readers{row.OwnerID}, Before: before, After: after}
}

// UpdateChannel saves what edit makes of one of the caller's channels. Edit returns the new URL, if
// there is one. Whatever waits for the channel is then tried at once, as the edit may have mended it.
func (s *Store) UpdateChannel(ctx context.Context, v vault.Vault, who core.Caller, id uuid.UUID, edit func(*pb.Channel) (url string, err error)) (*pb.Channel, error) {
	return postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (*pb.Channel, error) {
		row, err := q.LockChannel(ctx, id, who.OwnerID)
		if err != nil {
			return nil, postgres.Found("channel", err)
		}
		before, shown := channelMessage(row), channelMessage(row)
		url, err := edit(shown)
		if err != nil {
			return nil, err
		}
		if url != "" {
			if row.Sealed, err = channelOf(row).withURL(ctx, v, url); err != nil {
				return nil, err
			}
		}
		row, err = q.UpdateChannel(ctx, dbgen.UpdateChannelParams{ID: id, Name: shown.Name, Destination: shown.Destination, Sealed: row.Sealed, IsDefault: shown.Default})
		if err != nil {
			return nil, postgres.Named("channel", shown.Name, err)
		}
		change := channelChange(row, before, channelMessage(row))
		if url != "" && row.Destination == before.Destination {
			change.Fields = []*pb.FieldChange{changes.Hidden("destination")}
		}
		if err := changes.Record(ctx, q, change); err != nil {
			return nil, err
		}
		return channelMessage(row), q.HastenChannel(ctx, id)
	})
}

// withURL returns the channel's secrets, sealed, with another URL.
func (c Channel) withURL(ctx context.Context, v vault.Vault, url string) ([]byte, error) {
	secrets, err := c.Open(ctx, v)
	if err != nil {
		return nil, err
	}
	secrets.URL = url
	return secrets.seal(ctx, v, c.ID)
}

// GetChannel returns one of the caller's channels.
func (s *Store) GetChannel(ctx context.Context, who core.Caller, id uuid.UUID) (Channel, error) {
	row, err := s.db.Queries.GetChannel(ctx, id, who.OwnerID)
	return channelOf(row), postgres.Found("channel", err)
}

// ListChannels returns a page of the caller's channels.
func (s *Store) ListChannels(ctx context.Context, who core.Caller, page postgres.PageRequest) ([]*pb.Channel, *string, error) {
	rows, err := s.db.Queries.ListChannels(ctx, dbgen.ListChannelsParams{OwnerID: who.OwnerID, Before: page.At, BeforeID: page.ID, PageSize: page.Fetch()})
	rows, next := postgres.Cut(page, rows, func(c dbgen.Channel) (time.Time, uuid.UUID) { return c.CreatedAt, c.ID })
	items := postgres.Map(rows, channelMessage)
	for i, row := range rows {
		last, err := s.db.Queries.ListDeliveries(ctx, dbgen.ListDeliveriesParams{ChannelID: row.ID, Before: postgres.EndOfTime, PageSize: 1})
		if err != nil {
			return nil, nil, err
		} else if len(last) > 0 {
			items[i].LastDelivery = deliveryMessage(last[0])
		}
	}
	return items, next, err
}

// DeleteChannel removes one of the caller's channels. Unless forced, it refuses while tasks report to it.
func (s *Store) DeleteChannel(ctx context.Context, who core.Caller, id uuid.UUID, force bool) error {
	return s.db.Tx(ctx, func(q *dbgen.Queries) error {
		row, err := q.LockChannel(ctx, id, who.OwnerID)
		if err != nil {
			return postgres.Found("channel", err)
		}
		if err := (catalog.Removal{Kind: "channel", Key: id.String(), Force: force}).Check(ctx, q, who); err != nil {
			return err
		}
		if _, err := q.DeleteChannel(ctx, id, who.OwnerID); err != nil {
			return err
		}
		return changes.Record(ctx, q, channelChange(row, nil, nil))
	})
}

func channelMessage(c dbgen.Channel) *pb.Channel {
	return &pb.Channel{Id: c.ID.String(), Name: c.Name, Kind: c.Kind, Destination: c.Destination, Default: c.IsDefault, CreatedAt: timestamppb.New(c.CreatedAt)}
}
