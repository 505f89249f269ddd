package mcptool

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// lastSSEVersion keeps the SDK from opening with a request of later versions, on which some older servers hang up.
const lastSSEVersion = "2025-11-25"

// A link is the way to a server.
type link struct {
	transport mcp.Transport
	// version is the protocol version to ask for. Empty is the latest.
	version string
	// alive ends when the link is closed.
	alive context.Context
	// agreed is told the protocol version.
	agreed func(version string)
	// close frees the transport's resources, and returns a stdio server's exit code and last errors, masked. It may be called again.
	close func() string
}

// A connection is one session of the protocol. A Session opens another when it ends.
type connection struct {
	link   link
	client *mcp.ClientSession
	// ended closes when the server has exited, or has hung up.
	ended     chan struct{}
	closeOnce sync.Once
}

// connect starts or reaches the server. One that refuses streamable HTTP is tried on the older SSE transport, as the protocol says.
func (s *Session) connect(ctx context.Context) (*connection, error) {
	limit := dialTimeout
	if s.server.URL == "" {
		limit = startTimeout
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("no answer within %v", limit))
	defer cancel()
	if s.server.URL == "" {
		l, err := spawn(s.server, s.mask())
		if err != nil {
			return nil, s.masked(ctx, err)
		}
		return s.handshake(ctx, l)
	}
	ctx, first := recorded(ctx)
	c, err := s.handshake(ctx, s.dial(false))
	status, _ := first.refusal()
	if err != nil && slices.Contains([]int{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed}, status) {
		if older, sseErr := s.handshake(ctx, s.dial(true)); sseErr == nil {
			return older, nil
		}
	}
	return c, s.explain(err, status)
}

func (s *Session) handshake(ctx context.Context, l link) (_ *connection, err error) {
	// A write to a server that does not read would otherwise outlast ctx.
	defer context.AfterFunc(ctx, func() { l.close() })()
	client := mcp.NewClient(&mcp.Implementation{Name: "belfry", Version: "1"}, &mcp.ClientOptions{
		// There are no roots to offer, and nobody to ask for input.
		Capabilities: &mcp.ClientCapabilities{},
		// With it, the SDK would send a call again when the server asks.
		MultiRoundTrip: &mcp.MultiRoundTripOptions{Disabled: true},
	})
	c := &connection{link: l, ended: make(chan struct{})}
	if c.client, err = client.Connect(ctx, &tap{link: l}, &mcp.ClientSessionOptions{ProtocolVersion: l.version}); err != nil {
		return nil, fmt.Errorf("%w%s", s.masked(ctx, err), l.close())
	}
	l.agreed(c.client.InitializeResult().ProtocolVersion)
	go func() {
		defer close(c.ended)
		_ = c.client.Wait() // The call that meets the failure reports it.
	}()
	return c, nil
}

func (c *connection) usable() bool {
	select {
	case <-c.ended:
		return false
	default:
		return true
	}
}

// close returns a stdio server's exit code and last errors, once its processes are gone.
func (c *connection) close() string {
	c.closeOnce.Do(func() {
		stuck := time.AfterFunc(exitGrace, func() { c.link.close() })
		defer stuck.Stop()
		_ = c.client.Close() // A server that is gone cannot be told.
		<-c.ended
	})
	return c.link.close()
}
