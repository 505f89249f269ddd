// Package bus carries the IDs of runs and events over JetStream. It is only a
// way to hand out work: whatever it loses, PostgreSQL still has.
package bus

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"google.golang.org/grpc/codes"

	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/loop"
)

const (
	stream = "BELFRY"

	eventsSubject = "belfry.events"
	routePrefix   = "belfry.route."
	bulkPrefix    = "belfry.bulk."
	nodePrefix    = "belfry.node."
	// No consumer reads these two. Their messages stay until they expire.
	heartbeatPrefix = "belfry.heartbeat."
	probeSubject    = "belfry.probe"

	reconnectWait = 250 * time.Millisecond
	// pingInterval is how a server that hangs is noticed, after three pings with no answer.
	pingInterval   = 5 * time.Second
	maxReplicas    = 5
	publishTimeout = 5 * time.Second
	// requestTimeout is short because a cluster that is choosing a leader drops requests, and says nothing.
	requestTimeout = 3 * time.Second
)

// Access is the flags of a connection to NATS, beside its URL, which may hold a password or a token.
type Access struct {
	NATSCreds      string `name:"nats-creds" type:"path" placeholder:"FILE" help:"A NATS credentials file."`
	NATSCA         string `name:"nats-ca" type:"path" placeholder:"FILE" help:"The authority of NATS's certificate."`
	StreamReplicas int32  `placeholder:"N" help:"How many NATS servers keep the stream. Default: as it is, or one."`
}

func (a Access) options() ([]nats.Option, error) {
	// With no buffer, a publish fails at once while the server is away, and is not sent long after.
	options := []nats.Option{nats.MaxReconnects(-1), nats.ReconnectWait(reconnectWait), nats.ReconnectBufSize(-1), nats.PingInterval(pingInterval)}
	for _, file := range []struct {
		flag, path string
		option     nats.Option
	}{{"--nats-creds", a.NATSCreds, nats.UserCredentials(a.NATSCreds)}, {"--nats-ca", a.NATSCA, nats.RootCAs(a.NATSCA)}} {
		if file.path == "" {
			continue
		}
		if err := file.option(&nats.Options{}); err != nil {
			return nil, fault.Invalid(file.flag, "%v", err)
		}
		options = append(options, file.option)
	}
	return options, fault.Between("--stream-replicas", a.StreamReplicas, 0, maxReplicas)
}

// A Bus is a connection to NATS that mends itself.
type Bus struct {
	conn     *nats.Conn
	js       jetstream.JetStream
	replicas int
	// probed is when a probe last came back.
	probed atomic.Pointer[time.Time]
}

// Connect waits for NATS to answer, and makes the stream if it is missing.
func Connect(ctx context.Context, address string, access Access, log *slog.Logger) (*Bus, error) {
	options, err := access.options()
	if err != nil {
		return nil, err
	}
	b := &Bus{replicas: int(access.StreamReplicas)}
	mayComeUp := func(err error) bool { return !fault.Is(err, codes.InvalidArgument) }
	err = loop.RetryIf(ctx, log, "connecting to NATS", mayComeUp, func(context.Context) (err error) {
		b.conn, err = dial(address, options)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("connecting to NATS: %w", err)
	}
	if b.js, err = jetstream.New(b.conn, jetstream.WithPublishAsyncTimeout(publishTimeout)); err == nil {
		err = loop.Retry(ctx, log, "preparing JetStream (2.11 or later)", b.ensureStream)
	}
	if err != nil {
		b.conn.Close()
		return nil, fmt.Errorf("preparing JetStream: %w", err)
	}
	return b, nil
}

// dial connects once. What no further try would mend is a refusal.
func dial(address string, options []nats.Option) (*nats.Conn, error) {
	conn, err := nats.Connect(address, options...)
	if _, malformed := errors.AsType[*url.Error](err); malformed {
		// The parser's message quotes the credentials.
		return nil, fault.Invalid("--nats-url", "must look like nats://HOST:PORT")
	} else if errors.Is(err, nats.ErrAuthorization) {
		return nil, fault.Invalid("--nats-url", "the server refused the credentials")
	} else if err != nil {
		return nil, err
	}
	if err := checkVersion(conn.ConnectedServerVersion()); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// checkVersion refuses a server that would take the stream, and ignore the TTL of every message.
func checkVersion(version string) error {
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err == nil && (major < 2 || major == 2 && minor < 11) {
		return fault.Invalid("--nats-url", "NATS %s is too old: Belfry needs 2.11 or later", version)
	}
	return nil
}

func (b *Bus) ensureStream(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	_, err := b.js.CreateStream(ctx, jetstream.StreamConfig{
		Name: stream, Subjects: []string{"belfry.>"}, Retention: jetstream.WorkQueuePolicy, AllowMsgTTL: true, Replicas: b.replicas,
	})
	if !errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
		return err
	}
	// Whatever else an operator has tuned is left as it is.
	existing, err := b.js.Stream(ctx, stream)
	if err != nil || b.replicas == 0 || existing.CachedInfo().Config.Replicas == b.replicas {
		return err
	}
	config := existing.CachedInfo().Config
	config.Replicas = b.replicas
	_, err = b.js.UpdateStream(ctx, config)
	return err
}

// Connected returns an error unless the connection is up.
func (b *Bus) Connected() error {
	if !b.conn.IsConnected() {
		return errors.New("NATS is not connected")
	}
	return nil
}

// Close sends the acknowledgements that are still buffered, and disconnects.
func (b *Bus) Close() { b.conn.Close() }

// token makes any name one word of a subject, and fit to name a consumer.
func token(name string) string {
	var word strings.Builder
	for _, c := range []byte(name) {
		if 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '-' {
			word.WriteByte(c)
		} else {
			fmt.Fprintf(&word, "_%02x", c)
		}
	}
	return word.String()
}
