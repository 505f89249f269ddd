// Package api is the service that people and programs talk to. It
// authenticates, validates, and serves the same calls over gRPC and REST.
package api

import (
	"cmp"
	"context"
	"crypto/tls"
	_ "embed"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strings"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/schedule"
	"github.com/belfry-scheduler/belfry/services/api/internal/account"
	"github.com/belfry-scheduler/belfry/services/api/internal/auditing"
	"github.com/belfry-scheduler/belfry/services/api/internal/gateway"
	"github.com/belfry-scheduler/belfry/services/api/internal/record"
	"github.com/belfry-scheduler/belfry/services/api/internal/sso"
	"github.com/belfry-scheduler/belfry/services/api/internal/teams"
	"github.com/belfry-scheduler/belfry/services/internal/assistant"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/keyring"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/process"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
	"github.com/belfry-scheduler/belfry/services/internal/stores"
	"github.com/belfry-scheduler/belfry/services/internal/vault"
)

var (
	//go:embed belfry.openapi.json
	openAPI []byte
	//go:embed belfry.swagger.json
	swagger []byte
)

// Config is the service's flags, and the hooks of a program that embeds it.
type Config struct {
	DatabaseURL      string `help:"PostgreSQL's URL." required:"" placeholder:"URL"`
	HTTP             string `help:"Address to serve REST on. Default: ${default}." default:"127.0.0.1:8080" placeholder:"ADDR"`
	GRPC             string `help:"Address to serve gRPC on. Default: ${default}." default:"127.0.0.1:9090" placeholder:"ADDR"`
	Notifier         string `help:"The notifier's gRPC address. Default: ${default}." default:"127.0.0.1:9093" placeholder:"ADDR"`
	DataDir          string `help:"Where to write the first admin's token and the gRPC address." placeholder:"DIR"`
	DefaultTimezone  string `help:"Time zone of tasks that name none. Default: ${default}." default:"UTC" placeholder:"ZONE"`
	PublicURL        string `help:"Where others reach this api over HTTP, for sign-ins and the ping URLs of monitors. Default: its own address." placeholder:"URL"`
	RateLimit        int    `help:"The most calls a second for each user; 0 is no limit." default:"1000" placeholder:"N"`
	vault.Key        `embed:""`
	SSO              SSOOptions  `embed:""`
	Serving          rpc.Options `embed:""`
	PlainNotifier    bool        `help:"Reach the notifier without TLS, even though this api has a certificate."`
	MCPAllowCommands bool        `help:"Let assistants write shell commands through /mcp."`

	Log *slog.Logger `kong:"-"`
	// AlsoReady, if set, is a further check for /readyz.
	AlsoReady func(context.Context) error `kong:"-"`
	// Started, if set, is called once the service serves.
	Started func(Started) `kong:"-"`
}

// SSOOptions are the flags of single sign-on.
type SSOOptions = sso.Options

// Started tells where the service can be reached.
type Started struct {
	// HTTP and GRPC are the bound addresses.
	HTTP, GRPC string
	// SignInLink is a URL that signs a browser in as the first admin, once. It is empty without a DataDir.
	SignInLink string
}

// Run serves until ctx ends, and returns nil once the requests under way have drained.
func Run(ctx context.Context, cfg Config) error {
	cfg.Log = cmp.Or(cfg.Log, slog.Default())
	if cfg.RateLimit < 0 {
		return fault.Invalid("--rate-limit", "must not be negative")
	}
	if _, err := schedule.LoadZone(cfg.DefaultTimezone); err != nil {
		return fault.Invalid("--default-timezone", "%.80q is not an IANA time zone, such as Europe/Berlin", cfg.DefaultTimezone)
	}
	if err := cfg.SSO.Check(); err != nil {
		return err
	}
	err := run(ctx, cfg)
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return nil
	}
	return err
}

func run(ctx context.Context, cfg Config) error {
	if _, err := cfg.Ring(); err != nil {
		return err
	}
	secure, err := cfg.Serving.ServerConfig(false)
	if err != nil {
		return err
	}
	st, err := stores.Open(ctx, cfg.DatabaseURL, cfg.Log)
	if err != nil {
		return err
	}
	defer st.DB.Close()
	secrets, err := keyring.Open(ctx, st.DB, cfg.Key, cfg.Log)
	if err != nil {
		return err
	}
	defer keyring.Announce(ctx, st.DB, cfg.Key, "api")()
	if err := st.Catalog.SealURLs(ctx, secrets); err != nil {
		cfg.Log.Warn("the URL of an app or MCP server has a key in it, and stays unencrypted", "error", err)
	}
	operator, dataDir, err := ensureOperator(ctx, st, cfg)
	if err != nil {
		return err
	}
	notifier, err := cfg.dialNotifier()
	if err != nil {
		return fmt.Errorf("--notifier: %w", err)
	}
	defer notifier.Close()
	listener, err := net.Listen("tcp", cfg.HTTP)
	if err != nil {
		return fault.Invalid("--http", "%v", err)
	}
	defer listener.Close()
	if secure != nil {
		listener = tls.NewListener(listener, secure)
	}
	server, err := rpc.Listen(cfg.GRPC, cfg.Serving, st.Accounts.Authenticate, cfg.Log)
	if err != nil {
		return err
	}
	server.LimitRate(cfg.RateLimit)
	server.ServeRunners(st.Accounts.Covers)
	watchers := newWatchers(ctx)
	baseURL := cmp.Or(strings.TrimSuffix(cfg.PublicURL, "/"), gateway.BaseURL(listener.Addr(), secure != nil))
	register(server, st, secrets, notifier, watchers, cfg.DefaultTimezone, baseURL)
	provider := sso.New(cfg.SSO, st.Accounts, baseURL+gateway.CallbackPath)
	signInOptions := gateway.SignInOptions(baseURL, provider != nil)
	account.Register(server, st.Accounts, provider, signInOptions)

	// REST requests go through the gRPC server, so it must outlast their draining.
	grpcCtx, stopGRPC := context.WithCancel(context.WithoutCancel(ctx))
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		st.DB.Listen(ctx, watchers.heard, postgres.SessionChanged)
		return nil
	})
	group.Go(func() error { noteUptime(ctx, st, cfg.Log); return nil })
	ready := func(ctx context.Context) error {
		if err := errors.Join(st.DB.Ping(ctx), secrets.CheckKey(ctx)); err != nil || cfg.AlsoReady == nil {
			return err
		}
		return cfg.AlsoReady(ctx)
	}
	group.Go(func() error { return server.Serve(grpcCtx, ready) })
	group.Go(func() error {
		defer stopGRPC()
		return gateway.Serve(ctx, listener, gateway.Config{
			Server: server, OpenAPI: openAPI, Swagger: swagger, Log: cfg.Log, Ready: ready,
			SignInOptions: signInOptions, SSO: provider,
			Assistant: assistant.Options{AllowCommands: cfg.MCPAllowCommands, Version: process.Version()},
		})
	})
	group.Go(func() error {
		started := Started{HTTP: listener.Addr().String(), GRPC: server.Addr()}
		if cfg.Started != nil && cfg.DataDir != "" {
			code, err := st.Accounts.CreateLink(ctx, operator)
			if err != nil {
				return fmt.Errorf("making the sign-in link: %w", err)
			}
			started.SignInLink = gateway.SignInLink(listener.Addr(), secure != nil, code)
		}
		return advertise(ctx, cfg, dataDir, started)
	})
	return group.Wait()
}

func (cfg Config) dialNotifier() (*grpc.ClientConn, error) {
	if cfg.Serving.TLSCert == "" || cfg.PlainNotifier {
		return rpc.Dial(cfg.Notifier, nil)
	}
	secure, err := cfg.Serving.ClientConfig()
	if err != nil {
		return nil, err
	}
	return rpc.Dial(cfg.Notifier, secure)
}

func register(server grpc.ServiceRegistrar, st *stores.Stores, secrets vault.Vault, notifier *grpc.ClientConn, watchers *watchers, defaultZone, baseURL string) {
	pb.RegisterTaskServiceServer(server, &taskService{store: st, defaultZone: defaultZone, baseURL: baseURL})
	pb.RegisterRunServiceServer(server, &runService{store: st})
	pb.RegisterOverviewServiceServer(server, &overviewService{store: st})
	pb.RegisterSessionServiceServer(server, &sessionService{store: st, watchers: watchers, defaultZone: defaultZone})
	pb.RegisterApprovalServiceServer(server, &approvalService{store: st})
	pb.RegisterAuditServiceServer(server, auditing.New(st))
	pb.RegisterChangeServiceServer(server, record.New(st.Changes))
	pb.RegisterSkillServiceServer(server, &skillService{store: st})
	pb.RegisterIntegrationServiceServer(server, &integrationService{store: st, vault: secrets})
	pb.RegisterGroupServiceServer(server, &groupService{store: st})
	pb.RegisterSecretServiceServer(server, &secretService{store: st, vault: secrets})
	pb.RegisterTriggerServiceServer(server, &triggerService{store: st, vault: secrets})
	pb.RegisterPingServiceServer(server, &pingService{store: st})
	pb.RegisterCalendarServiceServer(server, &calendarService{store: st})
	pb.RegisterAdminServiceServer(server, &adminService{store: st})
	pb.RegisterTeamServiceServer(server, teams.New(st))
	pb.RegisterOwnershipServiceServer(server, teams.NewOwnership(st))
	pb.RegisterPluginServiceServer(server, &pluginService{store: st})
	passOn(server, pb.ChannelService_ServiceDesc, notifier)
	passOn(server, pb.NotificationService_ServiceDesc, notifier)
}
