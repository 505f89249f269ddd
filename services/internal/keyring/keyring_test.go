package keyring_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/catalog"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/keyring"
	"github.com/belfry-scheduler/belfry/services/internal/notify"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/internal/stores"
	"github.com/belfry-scheduler/belfry/services/internal/vault"
)

func TestMain(m *testing.M) { servertest.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func key(letter string) vault.Key   { return vault.Key{SecretKey: strings.Repeat(letter, 32)} }
func ring(letter string) vault.Ring { return must(key(letter).Ring()) }

// A deployment has one value of each sealed kind, under the key "a".
type deployment struct {
	*stores.Stores
	t               *testing.T
	database        string
	owner           core.Caller
	channel, server uuid.UUID
	// first is the vault of a service that has been running from the start.
	first vault.Vault
}

func deploy(t *testing.T) *deployment {
	t.Helper()
	ctx, d := t.Context(), &deployment{t: t, database: servertest.Database(t)}
	d.Stores = must(stores.Open(ctx, d.database, servertest.Log(t)))
	t.Cleanup(d.DB.Close)
	var token string
	must(d.Accounts.EnsureOperator(ctx, func(made string) error { token = made; return nil }))
	d.owner = must(d.Accounts.Authenticate(ctx, token, ""))
	d.first, _ = d.start(key("a"))
	must(d.Catalog.SetSecret(ctx, d.first, d.owner, "db", "hunter2"))
	d.channel = uuid.MustParse(must(d.Notify.CreateChannel(ctx, d.first, d.owner, &pb.Channel{Name: "ops", Kind: "webhook"}, notify.ChannelSecrets{URL: "hunter2"})).Id)
	d.server = uuid.MustParse(must(d.Catalog.CreateIntegration(ctx, d.first, core.FirstTenant, &pb.Integration{Kind: "mcp", Name: "docs", Url: "https://mcp.example?hunter2"})).Id)
	must(catalog.ChangeSignIn(ctx, d.Catalog, d.first, core.FirstTenant, d.server, func(_ *catalog.Integration, s *map[string]string) error {
		(*s)["token"] = "hunter2"
		return nil
	}))
	return d
}

// start returns the vault of a new service, and what it logged.
func (d *deployment) start(k vault.Key) (vault.Vault, string) {
	var log strings.Builder
	return must(keyring.Open(d.t.Context(), d.DB, k, slog.New(slog.NewTextHandler(&log, nil)))), log.String()
}

// wantAllOpen reads each value as its own package does.
func (d *deployment) wantAllOpen(v vault.Vault) catalog.Integration {
	d.t.Helper()
	ctx := d.t.Context()
	var signIn string
	server := must(catalog.ChangeSignIn(ctx, d.Catalog, v, core.FirstTenant, d.server, func(_ *catalog.Integration, s *map[string]string) error {
		signIn = (*s)["token"]
		return nil
	}))
	got := fmt.Sprintln(signIn, must(server.Open(ctx, v)).Url,
		must(d.Catalog.OpenSecrets(ctx, v, d.owner.OwnerID, []string{"db"}))["db"], must(must(d.Notify.GetChannel(ctx, d.owner, d.channel)).Open(ctx, v)).URL)
	if strings.Count(got, "hunter2") != 4 {
		d.t.Errorf("opened %s", got)
	}
	return server
}

func (d *deployment) rotate(ctx context.Context, present, next string, lost bool) (report keyring.Report, err error) {
	err = keyring.Edit(ctx, d.DB, func(e keyring.Editor) (err error) {
		report, err = e.Rotate(ctx, ring(present), ring(next), lost)
		return err
	})
	return report, err
}

func (d *deployment) retire(newest string) error {
	return keyring.Edit(d.t.Context(), d.DB, func(e keyring.Editor) error {
		_, err := e.Retire(d.t.Context(), ring(newest))
		return err
	})
}

// unsealed is the binary columns that no key has a part in. Any other must be in ListSealed and ReplaceSealed, and deploy must fill it.
var unsealed = strings.Fields(`
	baselines.content baselines.offered idempotency_keys.fingerprint key_holders.proof memory_files.content plugin_values.value plugins.module
	run_inputs.content run_inputs.diff run_logs.content run_outputs.content session_files.content task_revisions.binary_spec
	tasks.ping_hash tasks.trigger_hash tokens.hash trigger_bodies.body trigger_bodies.headers`)

func TestARotationCoversEverySealedColumn(t *testing.T) {
	t.Parallel()
	d := deploy(t)
	contents := func() map[string]string {
		sealed := map[string]string{}
		for _, place := range servertest.Query[[]string](t, d.database, `
			SELECT array_agg(table_name || '.' || column_name) FROM information_schema.columns JOIN information_schema.tables USING (table_schema, table_name)
			WHERE table_schema = 'public' AND table_type = 'BASE TABLE' AND (udt_name IN ('bytea', '_bytea') OR column_name LIKE '%sealed%')`) {
			if table, column, _ := strings.Cut(place, "."); !slices.Contains(unsealed, place) {
				sealed[place] = servertest.Query[string](t, d.database, fmt.Sprintf("SELECT coalesce(string_agg(%s::text, ''), '') FROM %s", column, table))
			}
		}
		return sealed
	}
	before := contents()
	must(d.rotate(t.Context(), "a", "b", false))
	for place, after := range contents() {
		if after == before[place] {
			t.Errorf("a rotation leaves %s as it is: cover it, or list it as unsealed", place)
		}
	}
	must(0, d.retire("b"))
	fresh, _ := d.start(key("b"))
	d.wantAllOpen(fresh)
	if verbs := servertest.Query[string](t, d.database, "SELECT string_agg(verb, ' ' ORDER BY at) FROM changes WHERE kind = 'key'"); verbs != "rotated retired" {
		t.Errorf("the record has %q", verbs)
	}
	if status := must(keyring.Check(t.Context(), d.database, ring("b"))); status.Readable != len(before)-1 || status.Unreadable != nil || status.Outdated || status.Unretired {
		t.Errorf("got %+v for the columns %v", status, before)
	}
}

func TestServicesWithEitherKeyWorkUntilTheOldOneIsRetired(t *testing.T) {
	t.Parallel()
	d := deploy(t)
	before := d.wantAllOpen(d.first)
	must(d.rotate(t.Context(), "a", "b", false))
	if !d.wantAllOpen(d.first).SameSettings(before) {
		t.Error("a run under way would take the rotation for an edit")
	}
	old, log := d.start(key("a"))
	if d.wantAllOpen(old); !strings.Contains(log, "has been rotated") {
		t.Errorf("logged %q", log)
	}
	if _, err := ring("b").Open("here", must(old.Seal(t.Context(), "here", nil))); err != nil {
		t.Errorf("a service with the old key does not seal with the new one: %v", err)
	}
	if err := d.retire("a"); err == nil || !strings.Contains(err.Error(), "the old key") {
		t.Errorf("retiring with the old key: %v", err)
	}
	must(0, d.retire("b"))
	for k, want := range map[vault.Key]error{key("a"): vault.ErrWrongKey, {}: vault.ErrNoKey} {
		v, log := d.start(k)
		if _, err := v.Seal(t.Context(), "here", nil); !errors.Is(err, want) || !strings.Contains(log, "level=ERROR") {
			t.Errorf("got %v, and the log %q", err, log)
		}
	}
	// A service that read the ring just before the rotation writes its value only now.
	late := ring("a").Seal("secret/"+d.owner.OwnerID.String()+"/db", []byte("hunter2"))
	servertest.Exec(t, d.database, "UPDATE secrets SET sealed = $1", late)
	fresh, log := d.start(key("b"))
	if d.wantAllOpen(fresh); log != "" {
		t.Errorf("logged %q", log)
	}
}

func TestARotationThatIsCutShortLosesNothingAndGoesOn(t *testing.T) {
	t.Parallel()
	for _, table := range []string{"keyring", "secrets", "channels", "integrations"} {
		t.Run(table, func(t *testing.T) {
			t.Parallel()
			d := deploy(t)
			stall := servertest.Stall(t, d.database, "SELECT FROM "+table+" FOR UPDATE")
			failed := make(chan error)
			go func() {
				_, err := d.rotate(t.Context(), "a", "b", false)
				failed <- err
			}()
			const waiting = " FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
			servertest.Await(t, "the rotation to reach the table", func() bool { return servertest.Query[bool](t, d.database, "SELECT count(*) > 0"+waiting) })
			if _, err := d.rotate(t.Context(), "a", "c", false); err == nil || !strings.Contains(err.Error(), "already under way") {
				t.Errorf("a second rotation at once: %v", err)
			}
			servertest.Exec(t, d.database, "SELECT pg_terminate_backend(pid)"+waiting)
			if <-failed == nil {
				t.Fatal("the rotation was not cut short")
			}
			must(0, stall.Close(t.Context()))
			restarted, _ := d.start(key("a"))
			d.wantAllOpen(restarted)
			if report := must(d.rotate(t.Context(), "a", "b", false)); report.Readable != 4 {
				t.Errorf("got %+v", report)
			}
			must(0, d.retire("b"))
			fresh, _ := d.start(key("b"))
			d.wantAllOpen(fresh)
		})
	}
}

func TestAnIdleServiceFollowsItsKeysFile(t *testing.T) {
	t.Parallel()
	d, file := deploy(t), t.TempDir()+"/key"
	must(0, os.WriteFile(file, []byte(key("a").SecretKey), 0o600))
	idle, _ := d.start(vault.Key{SecretKeyFile: file})
	must(d.rotate(t.Context(), "a", "b", false))
	must(0, os.WriteFile(file, []byte(key("b").SecretKey), 0o600))
	must(0, d.retire("b"))
	d.wantAllOpen(idle)
}

func TestALostKeyCostsOnlyWhatItSealedAndOnlyUntilItIsFound(t *testing.T) {
	t.Parallel()
	d := deploy(t)
	if _, err := d.rotate(t.Context(), "x", "b", false); !errors.Is(err, vault.ErrWrongKey) {
		t.Fatalf("with a wrong key: %v", err)
	}
	if report := must(d.rotate(t.Context(), "x", "b", true)); len(report.Unreadable) != 4 || !strings.HasPrefix(report.Unreadable[0], "the secret db of") {
		t.Errorf("got %+v", report)
	}
	fresh, _ := d.start(key("b"))
	must(d.Catalog.SetSecret(t.Context(), fresh, d.owner, "other", "x"))
	if report := must(d.rotate(t.Context(), "a", "b", false)); report.Readable != 5 {
		t.Errorf("with the key that was found: %+v", report)
	}
	d.wantAllOpen(fresh)
}

func TestAStartOutlastsALostConnection(t *testing.T) {
	t.Parallel()
	for table, step := range map[string]func(d *deployment) error{
		"keyring": func(d *deployment) error {
			_, err := keyring.Open(d.t.Context(), d.DB, key("a"), d.DB.Log)
			return err
		},
		"tenants": func(d *deployment) error {
			_, err := d.Accounts.EnsureOperator(d.t.Context(), nil)
			return err
		},
	} {
		t.Run(table, func(t *testing.T) {
			t.Parallel()
			d := deploy(t)
			stall := servertest.Stall(t, d.database, "LOCK TABLE "+table)
			done := make(chan error, 1)
			go func() { done <- step(d) }()
			const waiting = " FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
			servertest.Await(t, "the start to reach the table", func() bool { return servertest.Query[bool](t, d.database, "SELECT count(*) > 0"+waiting) })
			servertest.Exec(t, d.database, "SELECT pg_terminate_backend(pid, 10000)"+waiting)
			must(0, stall.Close(t.Context()))
			if err := <-done; err != nil {
				t.Error(err)
			}
		})
	}
}
