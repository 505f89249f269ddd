// Package gateway serves REST by calling the api's own gRPC server, so that the two cannot disagree.
package gateway

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/api/internal/sso"
	"github.com/belfry-scheduler/belfry/services/internal/assistant"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
)

const (
	maxHeaderBytes = 64 << 10
	headerTimeout  = 10 * time.Second
	readTimeout    = time.Minute
	writeTimeout   = 2 * time.Minute
	idleTimeout    = 2 * time.Minute
	callTimeout    = time.Minute
	readyTimeout   = 2 * time.Second
	drainTimeout   = 10 * time.Second
)

// Config is what the gateway needs of the api.
type Config struct {
	// Server is the api's gRPC server, which admits requests and answers them.
	Server *rpc.Server
	// OpenAPI and Swagger describe the routes, in OpenAPI 3 and in Swagger 2.
	OpenAPI, Swagger []byte
	// Ready answers /readyz.
	Ready         func(context.Context) error
	SignInOptions *pb.SignInOptions
	// SSO is nil where single sign-on is not set up.
	SSO       *sso.Client
	Assistant assistant.Options
	Log       *slog.Logger
}

// Serve answers on listener until ctx ends, and then lets the requests under way finish.
func Serve(ctx context.Context, listener net.Listener, cfg Config) error {
	conn, err := cfg.Server.DialSelf()
	if err != nil {
		return err
	}
	defer conn.Close()
	rest, err := cfg.restRoutes(ctx, restConn{conn})
	if err != nil {
		return err
	}
	server := &http.Server{
		Handler: routes(rest, conn, cfg), MaxHeaderBytes: maxHeaderBytes, ErrorLog: slog.NewLogLogger(cfg.Log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: headerTimeout, ReadTimeout: readTimeout, WriteTimeout: writeTimeout, IdleTimeout: idleTimeout,
	}
	defer server.Close()

	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return fmt.Errorf("serving HTTP: %w", err)
	case <-ctx.Done():
	}
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if err := server.Shutdown(drain); err != nil {
		cfg.Log.Warn("cutting off HTTP requests that did not finish", "error", err)
	}
	return nil
}

func routes(rest http.Handler, conn *grpc.ClientConn, cfg Config) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", rest)
	mux.Handle("POST /api/build/apply", cfg.raw(applyTasks(conn)))
	mux.Handle("POST /api/admin/plugins", cfg.raw(installPlugin(conn)))
	mux.Handle("GET /api/build/sessions/{id}/scheduled-run-events", cfg.raw(sessionEvents(conn)))
	mux.Handle("GET /api/build/sessions/{id}/files/{path...}", cfg.raw(downloadFile(conn)))
	// Else the mux would redirect this to the route above.
	mux.Handle("GET /api/build/sessions/{id}/files", rest)
	mux.Handle("GET /api/build/runs/{id}/outputs/{path...}", cfg.raw(downloadOutput(conn)))
	mux.Handle("GET /api/build/runs/{id}/outputs", rest)
	mux.Handle("POST /api/build/audit/files", cfg.raw(auditFiles(conn)))
	mux.Handle("/mcp", cfg.raw(cfg.serveMCP(conn)))
	cfg.mountApp(mux, conn)
	cfg.mountPings(mux, conn)
	mux.Handle("POST "+TriggerPath+"{secret}", cfg.trigger(conn))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", cfg.ready)
	mux.Handle("GET /api/openapi3.json", jsonFile(cfg.OpenAPI))
	mux.Handle("GET /api/openapi.json", jsonFile(cfg.Swagger))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		mux.ServeHTTP(w, r)
	})
}

func jsonFile(content []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", jsonType)
		_, _ = w.Write(content)
	}
}

func (cfg Config) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), readyTimeout)
	defer cancel()
	if err := cfg.Ready(ctx); err != nil {
		// The cause names hosts and accounts, and anyone may ask.
		cfg.Log.Warn("not ready", "error", err)
		writeError(w, refuse(http.StatusServiceUnavailable, "not ready: the server's log says why"))
		return
	}
	fmt.Fprintln(w, "ok")
}

func (cfg Config) restRoutes(ctx context.Context, conn restConn) (http.Handler, error) {
	noHeader := func(string) (string, bool) { return "", false }
	mux := runtime.NewServeMux(
		runtime.WithMarshalerOption(runtime.MIMEWildcard, newCodec()),
		runtime.WithMiddlewares(cfg.prepare),
		runtime.WithErrorHandler(handleError),
		runtime.WithRoutingErrorHandler(handleRoutingError),
		runtime.WithForwardResponseOption(noContentAfterDelete),
		runtime.WithIncomingHeaderMatcher(noHeader),
		runtime.WithOutgoingHeaderMatcher(noHeader),
		// So that a name with an escaped slash is refused as a name, and not as a route.
		runtime.WithUnescapingMode(runtime.UnescapingModeAllExceptReserved),
		// curl -d calls its body a form, and that must not turn a POST into a GET.
		runtime.WithDisablePathLengthFallback(),
	)
	return mux, errors.Join(
		pb.RegisterTaskServiceHandlerClient(ctx, mux, pb.NewTaskServiceClient(conn)),
		pb.RegisterRunServiceHandlerClient(ctx, mux, pb.NewRunServiceClient(conn)),
		pb.RegisterOverviewServiceHandlerClient(ctx, mux, pb.NewOverviewServiceClient(conn)),
		pb.RegisterSessionServiceHandlerClient(ctx, mux, pb.NewSessionServiceClient(conn)),
		pb.RegisterGroupServiceHandlerClient(ctx, mux, pb.NewGroupServiceClient(conn)),
		pb.RegisterCalendarServiceHandlerClient(ctx, mux, pb.NewCalendarServiceClient(conn)),
		pb.RegisterSecretServiceHandlerClient(ctx, mux, pb.NewSecretServiceClient(conn)),
		pb.RegisterNotificationServiceHandlerClient(ctx, mux, pb.NewNotificationServiceClient(conn)),
		pb.RegisterAccountServiceHandlerClient(ctx, mux, pb.NewAccountServiceClient(conn)),
		pb.RegisterPluginServiceHandlerClient(ctx, mux, pb.NewPluginServiceClient(conn)),
		pb.RegisterApprovalServiceHandlerClient(ctx, mux, pb.NewApprovalServiceClient(conn)),
		pb.RegisterSkillServiceHandlerClient(ctx, mux, pb.NewSkillServiceClient(conn)),
		pb.RegisterIntegrationServiceHandlerClient(ctx, mux, pb.NewIntegrationServiceClient(conn)),
		pb.RegisterAuditServiceHandlerClient(ctx, mux, pb.NewAuditServiceClient(conn)),
		pb.RegisterChangeServiceHandlerClient(ctx, mux, pb.NewChangeServiceClient(conn)),
		pb.RegisterChannelServiceHandlerClient(ctx, mux, pb.NewChannelServiceClient(conn)),
		pb.RegisterTeamServiceHandlerClient(ctx, mux, pb.NewTeamServiceClient(conn)),
		pb.RegisterOwnershipServiceHandlerClient(ctx, mux, pb.NewOwnershipServiceClient(conn)),
		pb.RegisterAdminServiceHandlerClient(ctx, mux, pb.NewAdminServiceClient(conn)),
	)
}

func noContentAfterDelete(ctx context.Context, w http.ResponseWriter, _ proto.Message) error {
	if original(ctx).Method == http.MethodDelete {
		w.Header().Del("Content-Type")
		w.WriteHeader(http.StatusNoContent)
	}
	return nil
}
