// Package servertest gives a test a database and a bus of its own, on real servers.
package servertest

import (
	"context"
	"crypto/rand"
	"fmt"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	_ "github.com/jackc/pgx/v5/stdlib" // It is goose's driver.
	"github.com/pressly/goose/v3"
	"go.uber.org/goleak"

	"github.com/belfry-scheduler/belfry/db"
	"github.com/belfry-scheduler/belfry/services/internal/local"
)

// timeout is long, because it only matters to a test that is about to fail.
const timeout = time.Minute

// shared is the one PostgreSQL server of a test binary.
var shared struct {
	once     sync.Once
	dir      string
	postgres *local.Postgres
	err      error
}

const templateName = "migrated"

// template is the database on that server that Database copies.
var template struct {
	once sync.Once
	err  error
}

// Main is the TestMain of a package that has nothing else to clean up.
func Main(m *testing.M) { os.Exit(Run(m)) }

// Run runs a package's tests, stops the server that they shared, and fails if they leaked goroutines.
func Run(m *testing.M) int {
	code := m.Run()
	if shared.postgres != nil {
		_ = shared.postgres.Stop() // Its data is about to go anyway.
	}
	_ = os.RemoveAll(shared.dir)
	if code == 0 {
		// A NATS server that is stopped while it opens a store leaves these behind.
		const nats = "github.com/nats-io/nats-server/v2/server"
		if err := goleak.Find(goleak.IgnoreTopFunction(nats+".(*fileStore).flushStreamStateLoop"), goleak.IgnoreTopFunction(nats+"/ats.Register.func1")); err != nil {
			fmt.Fprintln(os.Stderr, err)
			code = 1
		}
	}
	return code
}

// Database returns the URL of a new database that has Belfry's tables. It is a copy, because migrating costs more than most tests.
// The package's TestMain must call Main or Run.
func Database(t testing.TB) string {
	t.Helper()
	template.once.Do(func() { template.err = migrate(createDatabase(t, templateName, "template0"), goose.MaxVersion) })
	if template.err != nil {
		t.Fatal(template.err)
	}
	return createDatabase(t, newName(), templateName)
}

// EmptyDatabase is Database without the tables, for a test that migrates or restores.
func EmptyDatabase(t testing.TB) string {
	t.Helper()
	return createDatabase(t, newName(), "template0")
}

// DatabaseAt is Database as it was after one of the migrations.
func DatabaseAt(t testing.TB, version int64) string {
	t.Helper()
	database := EmptyDatabase(t)
	if err := migrate(database, version); err != nil {
		t.Fatal(err)
	}
	return database
}

func newName() string { return "test_" + strings.ToLower(rand.Text()) }

func createDatabase(t testing.TB, name, from string) string {
	t.Helper()
	shared.once.Do(func() {
		if shared.dir, shared.err = os.MkdirTemp("", "belfry-test-"); shared.err == nil {
			shared.postgres, shared.err = local.StartPostgres(context.Background(), local.PostgresOptions{Dir: shared.dir, Disposable: true})
		}
	})
	if shared.err != nil {
		t.Fatal(shared.err)
	}
	Exec(t, shared.postgres.URL(), "CREATE DATABASE "+name+" TEMPLATE "+from)
	u, err := url.Parse(shared.postgres.URL())
	if err != nil {
		t.Fatal(err)
	}
	u.Path = "/" + name
	return u.String()
}

// migrate does not use the postgres package, whose own tests import this one.
func migrate(database string, version int64) error {
	migrations, err := fs.Sub(db.Migrations, "migrations")
	if err != nil {
		return err
	}
	conn, err := goose.OpenDBWithDriver("pgx", database)
	if err != nil {
		return err
	}
	defer conn.Close()
	provider, err := goose.NewProvider(goose.DialectPostgres, conn, migrations)
	if err == nil {
		_, err = provider.UpTo(context.Background(), version)
	}
	return err
}

// Exec runs a statement behind Belfry's back, to set up what time or a crash would.
func Exec(t testing.TB, database, sql string, args ...any) {
	t.Helper()
	conn := connect(t, database)
	defer conn.Close(context.Background())
	if _, err := conn.Exec(context.Background(), sql, args...); err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
}

// Query returns the one value that a query selects.
func Query[T any](t testing.TB, database, sql string, args ...any) (value T) {
	t.Helper()
	conn := connect(t, database)
	defer conn.Close(context.Background())
	if err := conn.QueryRow(context.Background(), sql, args...).Scan(&value); err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	return value
}

// Stall runs a statement in a transaction that keeps its locks, as a frozen
// service's would. Closing the connection, or the test's end, rolls it back.
func Stall(t testing.TB, database, sql string, args ...any) *pgx.Conn {
	t.Helper()
	conn := connect(t, database)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	tx, err := conn.Begin(context.Background())
	if err == nil {
		_, err = tx.Exec(context.Background(), sql, args...)
	}
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	return conn
}

func connect(t testing.TB, database string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(context.Background(), database)
	if err != nil {
		t.Fatal(err)
	}
	return conn
}

// NATS returns the URL of a new server with JetStream, which stops with the test.
func NATS(t testing.TB) string {
	t.Helper()
	server, err := local.StartNATS(local.NATSOptions{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Stop)
	return server.URL()
}

// Log returns a logger whose lines are shown if the test fails.
func Log(t testing.TB) *slog.Logger { return slog.New(slog.NewTextHandler(t.Output(), nil)) }

// Await returns once done does, for what happens in another process or behind the API.
func Await(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(timeout); !done(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
