package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/belfry-scheduler/belfry/pkg/client"
	"github.com/belfry-scheduler/belfry/pkg/plugin"
	"github.com/belfry-scheduler/belfry/services/executor"
)

// slots is how much either scheduler may work on at once.
const slots = 2000

// belfry is a `belfry up` in a process of its own, and an executor in this one, as River's workers are.
type belfry struct {
	side
	*client.Client
	dir          string
	up           *exec.Cmd
	stopExecutor func()
	// closers undo the start, last first.
	closers []func()
}

// startBelfry gives env to `belfry up`.
func startBelfry(ctx context.Context, env ...string) (_ *belfry, err error) {
	b := &belfry{side: side{
		drained: "SELECT NOT EXISTS (SELECT FROM runs r WHERE finished_at IS NULL AND NOT provisional(r))",
		failed:  "SELECT count(*) FROM runs WHERE finished_at IS NOT NULL AND status <> 'SUCCEEDED'",
	}}
	defer func() {
		if err != nil {
			b.close()
		}
	}()
	if b.dir, err = os.MkdirTemp("", "belfry-bench-"); err != nil {
		return nil, err
	}
	b.closers = append(b.closers, func() { _ = os.RemoveAll(b.dir) })
	if err := b.startUp(ctx, env); err != nil {
		return nil, err
	}

	joined, err := exec.CommandContext(ctx, "sh", "-c", `. "$0" && echo "$BELFRY_DATABASE_URL $BELFRY_NATS_URL"`, filepath.Join(b.dir, "join.env")).Output()
	if err != nil {
		return nil, fmt.Errorf("reading join.env: %w", err)
	}
	database, nats, _ := strings.Cut(strings.TrimSpace(string(joined)), " ")
	if b.db, err = pgxpool.New(ctx, database); err != nil {
		return nil, err
	}
	b.closers = append(b.closers, b.db.Close)
	if b.Client, err = client.Local(b.dir); err != nil {
		return nil, err
	}
	b.closers = append(b.closers, func() { _ = b.Close() })
	if err := b.startExecutor(ctx, database, nats); err != nil {
		return nil, err
	}
	// Belfry's maintenance would fall into one side's turn and not the other's.
	_, err = b.db.Exec(ctx, "UPDATE tasks SET pause_reason = 'manual', next_run_at = NULL, due_at = NULL WHERE declared_by = 'host'")
	return b, err
}

func (b *belfry) startUp(ctx context.Context, env []string) error {
	program := filepath.Join(b.dir, "bin", "belfry")
	if out, err := exec.CommandContext(ctx, "go", "build", "-o", program, "github.com/belfry-scheduler/belfry/services/cmd/belfry").CombinedOutput(); err != nil {
		return fmt.Errorf("building belfry: %w\n%s", err, out)
	}
	b.up = exec.Command(program, "up", "--data-dir", b.dir, "--http=127.0.0.1:0", "--grpc=127.0.0.1:0", "--metrics=127.0.0.1:0", "--log-level=warn")
	b.up.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME"), "XDG_DATA_HOME=" + b.dir}, env...)
	b.up.Stderr = os.Stderr
	banner, err := b.up.StdoutPipe()
	if err != nil {
		return err
	}
	if err := b.up.Start(); err != nil {
		return err
	}
	b.closers = append(b.closers, func() { _ = b.up.Process.Signal(syscall.SIGTERM); _ = b.up.Wait() })
	// It prints nothing until it is ready.
	if _, err := banner.Read(make([]byte, 1)); err != nil {
		return fmt.Errorf("belfry up did not start: %w", err)
	}
	return nil
}

func (b *belfry) startExecutor(ctx context.Context, database, nats string) error {
	note := plugin.Func("note", "Notes that it was called.", func(_ context.Context, job *plugin.Job, _ struct{}) (any, error) {
		b.enter(job.TaskID)
		return nil, nil
	})
	ctx, stop := context.WithCancel(ctx)
	started, ended := make(chan struct{}), make(chan struct{})
	var err error
	go func() {
		defer close(ended)
		err = executor.Run(ctx, executor.Config{
			DatabaseURL: database, NATSURL: nats, GRPC: "127.0.0.1:0",
			Options: executor.Options{AckWait: 30 * time.Second, Slots: slots, WorkspaceDir: filepath.Join(b.dir, "bench"), Skip: []string{"prompt", "shell", "wasm"}},
			Plugins: []plugin.Plugin{{Name: "bench", Handlers: []plugin.Handler{note}}},
			Log:     warnings(),
			Started: func(string) { close(started) },
		})
	}()
	b.stopExecutor = func() { stop(); <-ended }
	b.closers = append(b.closers, b.stopExecutor)
	select {
	case <-started:
		return nil
	case <-ended:
		return errors.Join(errors.New("the executor did not start"), err)
	}
}

func (b *belfry) close() {
	for _, undo := range slices.Backward(b.closers) {
		undo()
	}
}

func warnings() *slog.Logger {
	return slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
}

// peakMB returns the most memory that a process has had, as Linux counts it.
func peakMB(pid int) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	var kiB float64
	_, err = fmt.Sscan(line, &kiB)
	return kiB * 1024 / 1e6, err
}

// awaitSlot waits for so many runs of a slot to end, and returns how long after the slot the last one did.
func (b *belfry) awaitSlot(ctx context.Context, slot time.Time, runs int) (seconds float64, err error) {
	if time.Now().After(slot) {
		return 0, fmt.Errorf("not ready until %s after the slot; the machine is too busy", time.Since(slot))
	}
	time.Sleep(time.Until(slot))
	err = until(ctx, func() (done bool, err error) {
		// The time is read from the rows, so asking seldom loses nothing.
		time.Sleep(500 * time.Millisecond)
		err = b.db.QueryRow(ctx, `SELECT count(*) >= $2, coalesce(extract(epoch FROM max(finished_at) - $1), 0)
			FROM runs WHERE finished_at >= $1 AND queued_at >= $1`, slot, runs).Scan(&done, &seconds)
		return done, err
	})
	return seconds, err
}
