// Package systest gives a test a whole Belfry, in its own process, on real PostgreSQL and JetStream.
package systest

import (
	"cmp"
	"context"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/api"
	"github.com/belfry-scheduler/belfry/services/dispatcher"
	"github.com/belfry-scheduler/belfry/services/executor"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/up"
)

// Main is the TestMain of a package that calls Start.
func Main(m *testing.M) { servertest.Main(m) }

// Await returns once done does.
func Await(t testing.TB, what string, done func() bool) {
	t.Helper()
	servertest.Await(t, what, done)
}

// Options are what a test may choose about its system.
type Options struct {
	// Model scripts the model. Without one, no model is configured.
	Model func(modeltest.Request) modeltest.Response
	// Vendor is the model's protocol: openai, the default, or anthropic.
	Vendor string
	// Configure, if set, has the last word.
	Configure func(*up.Config)
}

// Echo is a model that answers with the last message that it was sent.
func Echo(r modeltest.Request) modeltest.Response {
	return modeltest.Response{Text: r.Messages[len(r.Messages)-1].Text}
}

// A System is a running Belfry.
type System struct {
	// GRPC is the api's address, and HTTP its base URL.
	GRPC, HTTP           string
	SignInLink           string
	AdminToken           string
	DataDir              string
	DatabaseURL, NATSURL string
	// Admin acts as the first operator.
	Admin *client.Client
}

// Start returns a system that is ready, and that stops with the test.
func Start(t testing.TB, opts Options) *System {
	t.Helper()
	started, env := make(chan api.Started, 1), map[string]string{}
	cfg := up.Config{
		DataDir: t.TempDir(), HTTP: "127.0.0.1:0", GRPC: "127.0.0.1:0", DefaultTimezone: "UTC",
		DatabaseURL: servertest.Database(t), NATSURL: servertest.NATS(t),
		Dispatcher: dispatcher.Options{QueueTTL: 15 * time.Minute, SweepInterval: time.Second, PluginGrace: 2 * time.Minute},
		Executor:   executor.Options{AckWait: 30 * time.Second, Slots: 64, KillGrace: 10 * time.Second},
		Log:        servertest.Log(t),
		Getenv:     func(name string) string { return env[name] },
		Started:    func(s api.Started) { started <- s },
	}
	if opts.Model != nil {
		for _, variable := range modeltest.New(t, opts.Model).Env(cmp.Or(opts.Vendor, "openai")) {
			name, value, _ := strings.Cut(variable, "=")
			env[name] = value
		}
		cfg.Executor.Model = env["BELFRY_MODEL"]
	}
	if opts.Configure != nil {
		opts.Configure(&cfg)
	}

	ctx, stop := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := up.Run(ctx, cfg); err != nil {
			t.Errorf("Belfry failed: %v", err)
		}
	}()
	t.Cleanup(func() { stop(); <-done })

	sys := &System{DataDir: cfg.DataDir, DatabaseURL: cfg.DatabaseURL, NATSURL: cfg.NATSURL}
	select {
	case s := <-started:
		sys.GRPC, sys.HTTP, sys.SignInLink = s.GRPC, "http://"+s.HTTP, s.SignInLink
	case <-done:
		t.FailNow()
	}
	PauseMaintenance(t, cfg.DatabaseURL)
	token, err := os.ReadFile(filepath.Join(cfg.DataDir, client.TokenFile))
	if err != nil {
		t.Fatal(err)
	}
	sys.AdminToken = strings.TrimSpace(string(token))
	sys.Admin = sys.Client(t, sys.AdminToken)
	return sys
}

// Client returns a client that acts with a token.
func (s *System) Client(t testing.TB, token string) *client.Client {
	t.Helper()
	c, err := client.New(s.GRPC, token)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	return c
}

// User adds an ordinary user to the first tenant, and returns a client that acts as them.
func (s *System) User(t testing.TB, name string) (*client.Client, *pb.User) {
	t.Helper()
	user, err := s.Admin.Admin.CreateUser(t.Context(), &pb.CreateUserRequest{Name: name})
	if err != nil {
		t.Fatal(err)
	}
	return s.Client(t, user.GetToken()), user
}

// OpenPrivateHosts lets tasks reach the test's own server, beside those that they already may.
func OpenPrivateHosts(t testing.TB, s *System, serverURL string) {
	t.Helper()
	server, err := url.Parse(serverURL)
	if err != nil {
		t.Fatal(err)
	}
	settings, err := s.Admin.Admin.GetSettings(t.Context(), &pb.GetSettingsRequest{})
	if err == nil {
		_, err = s.Admin.Admin.UpdateSettings(t.Context(), &pb.UpdateSettingsRequest{Settings: &pb.Settings{PrivateHosts: append(settings.PrivateHosts, server.Host)}})
	}
	if err != nil {
		t.Fatal(err)
	}
}
