package rpc

import (
	"context"
	"crypto/sha256"
	"errors"
	"net"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/tap"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
)

const (
	// gateWindow is the time over which refusals are counted, and for which a valid credential is remembered.
	gateWindow = 10 * time.Second
	// refusalsPerWindow is how many requests without a valid credential an address may make before it is told to slow down.
	refusalsPerWindow = 250
	// lookupsAtOnce leaves most of the database's connections to callers who are known.
	lookupsAtOnce = 2
	lookupTimeout = 10 * time.Second
	// anonymousPerWindow is how many requests an address may make on the way to signing in.
	anonymousPerWindow = 100
	// publicCallsAtOnce bounds an address's calls of the methods that need no credential.
	publicCallsAtOnce = 16
)

// A gate turns strangers away before the body of their request is read, so that they cost no memory. It only
// screens: whoever passes is authenticated for each call. A valid credential passes from any address, since one may be a proxy's.
type gate struct {
	authenticate Authenticator
	lookups      *semaphore.Weighted

	mu        sync.Mutex
	since     time.Time
	valid     map[[sha256.Size]byte]bool
	refusals  map[string]int
	anonymous map[string]int
	// public counts the public calls under way by address.
	public map[string]int
}

func newGate(find Authenticator) *gate {
	return &gate{authenticate: find, lookups: semaphore.NewWeighted(lookupsAtOnce), public: map[string]int{}}
}

// Admit refuses a request from an address unless its Authorization header has a valid credential. Its error is fit for the caller.
func (s *Server) Admit(ctx context.Context, address, authorization string) error {
	return toStatus(ctx, s.log, "admitting a request", s.gate.admit(ctx, address, authorization))
}

func (g *gate) admit(ctx context.Context, address, authorization string) error {
	key := sha256.Sum256([]byte(authorization))
	g.lock()
	known := g.valid[key]
	g.mu.Unlock()
	if known {
		return nil
	}
	err := g.lookUp(ctx, authorization)
	g.lock()
	defer g.mu.Unlock()
	if host := hostOf(address); err == nil {
		g.valid[key] = true
	} else if fault.Is(err, codes.Unauthenticated) {
		if g.refusals[host]++; g.refusals[host] > refusalsPerWindow {
			return fault.TooMany("too many requests without a valid token came from this address: wait a few seconds")
		}
	}
	return err
}

// AdmitAnonymous refuses an address that asks too often for what comes before a sign-in. Its error is fit for the caller.
func (s *Server) AdmitAnonymous(ctx context.Context, address string) error {
	host := hostOf(address)
	s.gate.lock()
	defer s.gate.mu.Unlock()
	if s.gate.anonymous[host]++; s.gate.anonymous[host] <= anonymousPerWindow {
		return nil
	}
	return toStatus(ctx, s.log, "admitting a request", fault.TooMany("too many attempts to sign in came from this address: wait a few seconds"))
}

// lock locks the gate, and begins a new window if the last one is over.
func (g *gate) lock() {
	g.mu.Lock()
	if time.Since(g.since) > gateWindow {
		g.since, g.valid, g.refusals, g.anonymous = time.Now(), map[[sha256.Size]byte]bool{}, map[string]int{}, map[string]int{}
	}
}

func (g *gate) lookUp(ctx context.Context, authorization string) error {
	secret, err := bearer(authorization)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	if err = g.lookups.Acquire(ctx, 1); err == nil {
		defer g.lookups.Release(1)
		_, err = g.authenticate(ctx, secret, "")
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return errNoDatabase
	}
	return err
}

// admitPublic counts a call that needs no credential until ctx ends.
func (g *gate) admitPublic(ctx context.Context, address string) error {
	host := hostOf(address)
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.public[host] >= publicCallsAtOnce {
		return fault.TooMany("an address may have %d calls under way that have no token", publicCallsAtOnce)
	}
	g.public[host]++
	context.AfterFunc(ctx, func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		if g.public[host]--; g.public[host] == 0 {
			delete(g.public, host)
		}
	})
	return nil
}

// screen puts gRPC calls through the gate. An interceptor could not, since it sees a call only after its request is read.
// A lookup holds up the other calls of its connection, but a valid token needs only one in each window.
func (s *Server) screen(ctx context.Context, info *tap.Info) (context.Context, error) {
	from, known := peer.FromContext(ctx)
	switch {
	case !known || from.Addr.Network() == s.inner.Addr().Network():
		// The gateway has asked already, with its client's address.
		return ctx, nil
	case info.FullMethodName == pb.SignInService_GetSignInOptions_FullMethodName:
		return ctx, s.AdmitAnonymous(ctx, from.Addr.String())
	case isPublic(info.FullMethodName):
		return ctx, toStatus(ctx, s.log, info.FullMethodName, s.gate.admitPublic(ctx, from.Addr.String()))
	}
	return ctx, s.Admit(ctx, from.Addr.String(), strings.Join(info.Header.Get("authorization"), ""))
}

func hostOf(address string) string {
	host, _, _ := net.SplitHostPort(address) // Those that have none count as one.
	return host
}
