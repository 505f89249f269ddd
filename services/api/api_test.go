package api_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/api"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
)

func TestFirstStartWritesTheTokenOnce(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "new")
	first := start(t, func(cfg *api.Config) { cfg.DataDir = dir })
	if info, err := os.Stat(filepath.Join(dir, client.TokenFile)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the token's file: %v, %v", info, err)
	}
	local, err := client.Local(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer local.Close()
	if me, err := local.Account.GetMe(t.Context(), &pb.GetMeRequest{}); !me.GetOperator() {
		t.Errorf("a local client is %v, %v", me, err)
	}

	first.stop()
	if _, err := os.Stat(filepath.Join(dir, client.AddressFile)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the address outlived the server: %v", err)
	}
	second := start(t, func(cfg *api.Config) { cfg.DataDir, cfg.DatabaseURL = dir, first.database })
	if second.operator.token != first.operator.token {
		t.Error("a restart replaced the token")
	}
	second.operator.get("/api/admin/users").lists("name", "admin")
}

func TestWithoutADataDir(t *testing.T) {
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	noDir := func(cfg *api.Config) { cfg.DataDir = "" }
	tokenFile := filepath.Join(client.DefaultDataDir(), client.TokenFile)

	first := start(t, noDir)
	if first.SignInLink != "" {
		t.Error("got a sign-in link")
	}
	other := start(t, noDir)
	first.operator.with(readLine(t, tokenFile)).get("/api/me").ok()
	aside, _ := filepath.Glob(filepath.Join(client.DefaultDataDir(), "api-*", client.TokenFile))
	if len(aside) != 1 {
		t.Fatalf("the second database's token is in %q", aside)
	}
	other.operator.with(readLine(t, aside[0])).get("/api/me").ok()

	t.Setenv("XDG_DATA_HOME", t.TempDir())
	start(t, noDir, func(cfg *api.Config) { cfg.DatabaseURL = first.database })
	if _, err := os.Stat(client.DefaultDataDir()); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a later copy touched the default directory: %v", err)
	}
}

func TestBadConfigurationNamesItsFlag(t *testing.T) {
	t.Parallel()
	s := start(t)
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for flag, spoil := range map[string]func(*api.Config){
		"--default-timezone": func(cfg *api.Config) { cfg.DefaultTimezone = "Mars/Olympus" },
		"--http":             func(cfg *api.Config) { cfg.HTTP = s.HTTP },
		"--grpc":             func(cfg *api.Config) { cfg.GRPC = s.GRPC },
		"--data-dir":         func(cfg *api.Config) { cfg.DataDir = file },
	} {
		cfg := api.Config{DatabaseURL: s.database, HTTP: "127.0.0.1:0", GRPC: "127.0.0.1:0", Notifier: "127.0.0.1:0", Log: servertest.Log(t)}
		spoil(&cfg)
		if err := api.Run(t.Context(), cfg); err == nil || !strings.Contains(err.Error(), flag) {
			t.Errorf("%s: got %v", flag, err)
		}
	}
}

func TestProbesAndAMissingNotifier(t *testing.T) {
	t.Parallel()
	var down atomic.Bool
	s := start(t, func(cfg *api.Config) {
		cfg.AlsoReady = func(context.Context) error {
			if down.Load() {
				return errors.New("the bus is down")
			}
			return nil
		}
	})
	anyone := s.operator.with("")
	s.operator.get("/api/notifications").refused(503, "notifier")
	anyone.get("/readyz").ok()
	anyone.get("/api/openapi.json").has(object{"info.title": "Belfry"})
	down.Store(true)
	anyone.get("/readyz").refused(503, "not ready")
	anyone.get("/healthz").ok()
}

func TestStoppingDrainsRequests(t *testing.T) {
	t.Parallel()
	s := start(t)
	conn, err := net.Dial("tcp", s.HTTP)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	answers, body := bufio.NewReader(conn), encode(t, task())
	expect := func(status int) {
		t.Helper()
		resp, err := http.ReadResponse(answers, nil)
		if err != nil || resp.StatusCode != status {
			t.Fatalf("got %v, %v, want %d", resp, err, status)
		}
		resp.Body.Close()
	}
	fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: belfry\r\nAuthorization: Bearer %s\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n",
		tasksPath, s.operator.token, len(body))
	expect(http.StatusContinue)

	go s.stop()
	servertest.Await(t, "the port to close", func() bool {
		probe, err := net.Dial("tcp", s.HTTP)
		if err == nil {
			probe.Close()
		}
		return err != nil
	})
	fmt.Fprint(conn, body)
	expect(http.StatusOK)
}

func TestSignInLinkWorksOnce(t *testing.T) {
	t.Parallel()
	s := start(t)
	visitor := s.operator.with("")
	link := strings.TrimPrefix(s.SignInLink, visitor.base)
	_, code, _ := strings.Cut(link, "code=")

	visitor.with(code).get("/api/me").refused(401, "token")
	visitor.get("/sign-in?code="+s.operator.token).refused(401, "link")
	visitor.call(http.MethodHead, link, nil).ok()
	signedIn := visitor.get(link).is(http.StatusSeeOther)
	visitor.get(link).refused(401, "already used")

	cookie, err := http.ParseSetCookie(signedIn.header.Get("Set-Cookie"))
	if err != nil || !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode {
		t.Fatalf("got the cookie %v, %v", cookie, err)
	}
	jar := cookie.Name + "=" + cookie.Value
	visitor.call(http.MethodGet, signedIn.header.Get("Location"), nil, "Cookie", jar).ok()
	visitor.call(http.MethodGet, tasksPath+"?exclude_built_in=true", nil, "Cookie", jar).has(object{"items": []any{}})
	visitor.call(http.MethodPost, tasksPath, task(), "Cookie", jar, "Sec-Fetch-Site", "same-origin").ok()
	visitor.call(http.MethodPost, tasksPath, task(), "Cookie", jar, "Sec-Fetch-Site", "same-site").refused(403, "another origin")
	visitor.call(http.MethodPost, tasksPath, task(), "Cookie", jar, "Origin", "https://example.com").refused(403, "another origin")
}

func TestSignInLinkExpires(t *testing.T) {
	t.Parallel()
	s := start(t)
	servertest.Exec(t, s.database, "UPDATE tokens SET expires_at = expires_at - interval '15 minutes'")
	s.operator.get(strings.TrimPrefix(s.SignInLink, s.operator.base)).refused(401, "expired")
}
