// Package rpc is the gRPC plumbing that the four services share, so that all of
// them authenticate, refuse and report their health alike.
package rpc

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"time"

	"go.opentelemetry.io/contrib/instrumentation/google.golang.org/grpc/otelgrpc"
	"go.opentelemetry.io/contrib/instrumentation/google.golang.org/grpc/otelgrpc/filters"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/test/bufconn"

	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/loop"
)

const (
	// MaxRequestBytes bounds a request.
	MaxRequestBytes = 2 << 20

	innerBufferBytes = 256 << 10

	// A server that is not ready is checked more often, so that it is put to use soon after it is.
	healthyInterval, unhealthyInterval = 4 * time.Second, time.Second / 2
	healthTimeout                      = 3 * time.Second
	// stopGrace is how long calls under way get once the server stops. Streams never end by themselves.
	stopGrace = 5 * time.Second
)

// ErrStarting is why a service is not ready while it starts, which is not worth logging.
var ErrStarting = errors.New("starting")

// Options are what a service's Config has for its gRPC server, beside the address.
type Options struct {
	TLS `embed:""`
	// SetReady, if set, is told at each check whether the service is ready.
	SetReady func(bool) `kong:"-"`
}

// A Server is a gRPC server with its port already bound.
type Server struct {
	*grpc.Server
	listener net.Listener
	// inner carries the calls of this same process, which need no certificate.
	inner    *bufconn.Listener
	setReady func(bool)
	health   *health.Server
	find     Authenticator
	rates    rates
	gate     *gate
	covers   Coverage
	log      *slog.Logger
}

// Listen binds addr. The caller registers its services, and must then call Serve.
func Listen(addr string, opts Options, find Authenticator, log *slog.Logger) (*Server, error) {
	secure, err := opts.ServerConfig(true)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return nil, fault.Invalid("--grpc", "%v", err)
	}
	if secure != nil {
		listener = tls.NewListener(listener, secure)
	}
	s := &Server{listener: listener, inner: bufconn.Listen(innerBufferBytes), setReady: opts.SetReady, health: health.NewServer(), find: find, gate: newGate(find), log: log}
	s.Server = grpc.NewServer(
		grpc.InTapHandle(s.screen),
		grpc.StatsHandler(otelgrpc.NewServerHandler(otelgrpc.WithFilter(filters.Not(filters.HealthCheck())))),
		grpc.MaxRecvMsgSize(MaxRequestBytes),
		grpc.UnaryInterceptor(s.interceptUnary),
		grpc.StreamInterceptor(s.interceptStream),
	)
	healthpb.RegisterHealthServer(s, s.health)
	reflection.Register(s)
	return s, nil
}

// Addr returns the address that was bound.
func (s *Server) Addr() string { return s.listener.Addr().String() }

// Serve answers calls until ctx ends. The server is healthy while ready returns nil.
func (s *Server) Serve(ctx context.Context, ready func(context.Context) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, listener := range []net.Listener{s.listener, s.inner} {
		group.Go(func() error {
			if err := s.Server.Serve(listener); ctx.Err() == nil {
				return err
			}
			return nil
		})
	}
	group.Go(func() error {
		logged := false
		loop.Run(ctx, s.log, "checking health", nil, func(ctx context.Context) (time.Duration, error) {
			why := s.checkHealth(ctx, ready)
			if why == nil {
				logged = false
				return loop.NextBeat(healthyInterval), nil
			}
			if !logged && ctx.Err() == nil && !errors.Is(why, ErrStarting) {
				logged = true
				s.log.Info("not ready", "because", why)
			}
			return unhealthyInterval, nil
		})
		s.health.Shutdown()
		defer time.AfterFunc(stopGrace, s.Stop).Stop()
		s.GracefulStop()
		return nil
	})
	return group.Wait()
}

func (s *Server) checkHealth(ctx context.Context, ready func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, healthTimeout)
	defer cancel()
	status := healthpb.HealthCheckResponse_SERVING
	err := ready(ctx)
	if err != nil {
		status = healthpb.HealthCheckResponse_NOT_SERVING
	}
	if s.setReady != nil {
		s.setReady(err == nil)
	}
	s.health.SetServingStatus("", status)
	for service := range s.GetServiceInfo() {
		s.health.SetServingStatus(service, status)
	}
	return err
}
