package notifier

import (
	"context"
	"net/mail"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"
	"golang.org/x/time/rate"
	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/notify"
	"github.com/belfry-scheduler/belfry/services/internal/patch"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
	"github.com/belfry-scheduler/belfry/services/notifier/internal/transport"
)

const (
	maxDestinationBytes = 4096
	// testTimeout is inside the time for which the api waits.
	testTimeout    = 8 * time.Second
	testsPerMinute = 10
)

type channelService struct {
	*deliveryWorker
	// tests has a *rate.Limiter for each user.
	tests sync.Map
}

func (s *channelService) CreateChannel(ctx context.Context, req *pb.CreateChannelRequest) (*pb.Channel, error) {
	shown := &pb.Channel{Name: req.Name, Kind: req.Kind, Default: req.Default}
	err := fault.First(
		fault.Name("name", &shown.Name), fault.Required("kind", req.Kind, fault.MaxNameLength),
		fault.OneOf("kind", &shown.Kind, "", vocab.ChannelWebhook, vocab.ChannelSlack, vocab.ChannelEmail,
			vocab.ChannelTelegram, vocab.ChannelDiscord, vocab.ChannelTeams, vocab.ChannelNtfy),
		fault.Required("destination", req.Destination, maxDestinationBytes),
	)
	if err != nil {
		return nil, err
	}
	var secrets notify.ChannelSecrets
	if shown.Destination, secrets, err = s.readDestination(shown.Kind, strings.TrimSpace(req.Destination)); err != nil {
		return nil, err
	}
	channel, err := s.store.Notify.CreateChannel(ctx, s.vault, rpc.Caller(ctx), shown, secrets)
	if err == nil && secrets.SigningKey != "" {
		channel.Secret = &secrets.SigningKey
	}
	return channel, err
}

func (s *channelService) UpdateChannel(ctx context.Context, req *pb.UpdateChannelRequest) (*pb.Channel, error) {
	defer s.due.Wake()
	return s.store.Notify.UpdateChannel(ctx, s.vault, rpc.Caller(ctx), rpc.ID(req.Id), func(channel *pb.Channel) (string, error) {
		kind, shown := channel.Kind, channel.Destination
		if err := patch.Apply(channel, req.Channel, patch.Paths(req.Channel, req.UpdateMask)); err != nil {
			return "", err
		}
		err := fault.First(fault.Name("name", &channel.Name), fault.Required("destination", channel.Destination, maxDestinationBytes))
		if err == nil && !strings.EqualFold(channel.Kind, kind) {
			err = fault.Invalid("kind", "cannot be changed: add another channel")
		}
		if err != nil || channel.Destination == shown {
			return "", err
		}
		var secrets notify.ChannelSecrets
		channel.Destination, secrets, err = s.readDestination(kind, strings.TrimSpace(channel.Destination))
		return secrets.URL, err
	})
}

func (s *channelService) readDestination(kind, destination string) (shown string, secrets notify.ChannelSecrets, err error) {
	if kind == vocab.ChannelEmail {
		address, err := mail.ParseAddress(destination)
		if err != nil {
			return "", secrets, fault.Invalid("destination", "must be one e-mail address")
		} else if !s.mail.Configured() {
			return "", secrets, transport.ErrNoMailServer
		}
		return address.Address, secrets, nil
	}
	u, err := url.Parse(destination)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return "", secrets, fault.Invalid("destination", "must be a URL that starts with https:// or http://")
	}
	if kind == vocab.ChannelTelegram && (!strings.HasSuffix(u.Path, "/sendMessage") || u.Query().Get("chat_id") == "") {
		return "", secrets, fault.Invalid("destination", "must look like https://api.telegram.org/botTOKEN/sendMessage?chat_id=ID")
	}
	if secrets.URL = destination; kind == vocab.ChannelWebhook {
		secrets.SigningKey = transport.NewSigningKey()
	}
	return u.Scheme + "://" + u.Host, secrets, nil
}

func (s *channelService) ListChannels(ctx context.Context, req *pb.ListChannelsRequest) (*pb.ListChannelsResponse, error) {
	page, err := postgres.NewPageRequest(req.Limit, req.Cursor)
	if err != nil {
		return nil, err
	}
	items, next, err := s.store.Notify.ListChannels(ctx, rpc.Caller(ctx), page)
	return &pb.ListChannelsResponse{Items: items, NextCursor: next}, err
}

func (s *channelService) DeleteChannel(ctx context.Context, req *pb.DeleteChannelRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, s.store.Notify.DeleteChannel(ctx, rpc.Caller(ctx), rpc.ID(req.Id), req.Force)
}

func (s *channelService) TestChannel(ctx context.Context, req *pb.TestChannelRequest) (*pb.Delivery, error) {
	channel, err := s.store.Notify.GetChannel(ctx, rpc.Caller(ctx), rpc.ID(req.Id))
	if err != nil {
		return nil, err
	}
	// The button must not be a way to send a stranger a thousand letters.
	limiter, _ := s.tests.LoadOrStore(channel.OwnerID, rate.NewLimiter(rate.Every(time.Minute/testsPerMinute), testsPerMinute))
	if !limiter.(*rate.Limiter).Allow() {
		return nil, fault.TooMany("you can test channels %d times a minute: try again shortly", testsPerMinute)
	}
	now, err := s.store.DB.Now(ctx)
	if err != nil {
		return nil, err
	}
	test := notify.Delivery{
		ID: uuid.Must(uuid.NewV7()), Channel: channel, Topic: vocab.TopicTest, CreatedAt: now,
		Title: "A test from Belfry", Detail: "If you can read this, the channel works.",
	}
	sendCtx, cancel := context.WithTimeout(ctx, testTimeout)
	defer cancel()
	return s.store.Notify.RecordTest(ctx, test, s.send(sendCtx, test))
}

func (s *channelService) ListDeliveries(ctx context.Context, req *pb.ListDeliveriesRequest) (*pb.ListDeliveriesResponse, error) {
	channel, err := s.store.Notify.GetChannel(ctx, rpc.Caller(ctx), rpc.ID(req.ChannelId))
	page, pageErr := postgres.NewPageRequest(req.Limit, req.Cursor)
	if err := fault.First(err, pageErr); err != nil {
		return nil, err
	}
	items, next, err := s.store.Notify.ListDeliveries(ctx, channel, page)
	return &pb.ListDeliveriesResponse{Items: items, NextCursor: next}, err
}
