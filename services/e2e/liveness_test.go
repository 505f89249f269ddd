package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

// A longCommand runs until it is released, and counts its own starts.
type longCommand struct {
	c        *cluster
	run, dir string
	// pid is the shell's, and so that of its process group. supervisor is its parent's.
	pid, supervisor int
}

func (c *cluster) startLongCommand(timeoutSeconds int32) *longCommand {
	c.t.Helper()
	l := &longCommand{c: c, dir: c.t.TempDir()}
	l.run = systest.RunNow(c.t, c.Client, systest.Create(c.t, c.Client, systest.Distant, &pb.Task{
		Shell:          &pb.Shell{WorkDir: &l.dir, Command: `echo $$ $PPID >>starts; until [ -e go ]; do sleep 0.1; done; echo saved`},
		TimeoutSeconds: timeoutSeconds, Retry: &pb.Retry{MaxAttempts: 2, BackoffSeconds: 3600},
	}).Id)
	servertest.Await(c.t, "the command to start", func() bool {
		starts, _ := os.ReadFile(filepath.Join(l.dir, "starts"))
		_, err := fmt.Sscanln(string(starts), &l.pid, &l.supervisor)
		return err == nil
	})
	return l
}

func (l *longCommand) release() { _ = os.WriteFile(filepath.Join(l.dir, "go"), nil, 0o600) }

func (l *longCommand) awaitExit() {
	l.c.t.Helper()
	servertest.Await(l.c.t, "the command to end", func() bool { return syscall.Kill(l.pid, 0) != nil })
}

func (l *longCommand) wantSaved() {
	l.c.t.Helper()
	run := systest.AwaitRun(l.c.t, l.c.Client, l.run, vocab.Succeeded)
	if log := must(client.Collect(l.c.Log(l.c.t.Context(), l.run))); run.Result.Stdout != "saved\n" || len(log) != 1 {
		l.c.t.Errorf("run = %v, log = %v", run, log)
	}
}

// outlastLease sleeps, since what is tested is that nothing happens.
func outlastLease() { time.Sleep(2 * must(time.ParseDuration(ackWait))) }

func TestWorkOutlivesTheLossOfItsDatabase(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ everyone, refuses bool }{
		"a stall": {everyone: true}, "a failover": {everyone: true, refuses: true}, "a cut of the executor's link": {},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cluster := newCluster(t, nil)
			database, link := behind(t, cluster.database)
			cluster.start("executor", "--database-url", database)
			if !c.everyone {
				database = cluster.database
			}
			cluster.start("dispatcher", "--database-url", database)
			short, long := cluster.startLongCommand(0), cluster.startLongCommand(0)

			var mend func()
			if c.refuses {
				target := link.aim("")
				mend = func() { link.aim(target) }
			} else {
				mend = link.hush(t)
			}
			short.release()
			outlastLease()
			mend()
			short.wantSaved()
			long.release()
			long.wantSaved()
		})
	}
}

func TestWorkOutlivesAClaimThatWaitedForALease(t *testing.T) {
	t.Parallel()
	c := newCluster(t, nil)
	c.start("dispatcher")
	c.start("executor")
	servertest.Exec(t, c.database, `
		CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_sleep_for('`+ackWait+`'); RETURN NEW; END $$;
		CREATE TRIGGER stall BEFORE UPDATE OF claimed_at ON runs EXECUTE FUNCTION stall()`)
	if run := systest.RunOnce(t, c.Client, &pb.Task{Shell: &pb.Shell{Command: "sleep 0.5"}}); run.Status != vocab.Succeeded {
		t.Errorf("run = %v", run)
	}
}

func TestWorkOutlivesASuspendedMachine(t *testing.T) {
	t.Parallel()
	c := newCluster(t, nil)
	dispatcher, executor := c.start("dispatcher"), c.start("executor")
	command := c.startLongCommand(0)
	signal := func(sig syscall.Signal) {
		dispatcher.signal(sig)
		_ = errors.Join(syscall.Kill(command.supervisor, sig), syscall.Kill(-command.pid, sig))
		// The executor is the last to wake, so that the others could judge it first.
		time.Sleep(300 * time.Millisecond)
		executor.signal(sig)
	}
	signal(syscall.SIGSTOP)
	outlastLease()
	signal(syscall.SIGCONT)
	systest.RunOnce(t, c.Client, &pb.Task{Shell: &pb.Shell{Command: "true"}})
	command.release()
	command.wantSaved()
}

func TestAnExecutorThatReachesNeitherServerStopsTheWork(t *testing.T) {
	t.Parallel()
	calls := make(chan context.Context, 1)
	c := newCluster(t, func(req modeltest.Request) modeltest.Response {
		calls <- req.Ctx
		return obliging(req)
	})
	database, toDatabase := behind(t, c.database)
	nats, toNATS := behind(t, c.nats)
	c.start("dispatcher")
	c.start("executor", "--database-url", database, "--nats-url", nats)
	id := c.startPrompt("hang")
	call := <-calls
	resumeDatabase, resumeNATS := toDatabase.hush(t), toNATS.hush(t)
	servertest.Await(t, "the executor to hang up on the model", func() bool { return call.Err() != nil })
	c.wantStuck(id)
	resumeDatabase()
	resumeNATS()
	c.wantOneBell(id)
}

func TestAFrozenExecutorsCommandEndsBeforeItsRunIsGivenUp(t *testing.T) {
	t.Parallel()
	c := newCluster(t, nil)
	c.start("dispatcher")
	executor := c.start("executor")
	command := c.startLongCommand(0)
	executor.signal(syscall.SIGSTOP)
	c.wantStuck(command.run)
	if syscall.Kill(command.pid, 0) == nil {
		t.Error("the command outlived its run")
	}
}

func TestAFrozenExecutorsCommandsKeepTheirOwnOutcome(t *testing.T) {
	t.Parallel()
	c := newCluster(t, nil)
	c.start("dispatcher")
	executor := c.start("executor", "--ack-wait=10m")
	inTime, tooLong := c.startLongCommand(5), c.startLongCommand(5)
	executor.signal(syscall.SIGSTOP)
	inTime.release()
	tooLong.awaitExit()
	executor.signal(syscall.SIGCONT)
	inTime.wantSaved()
	if run := systest.AwaitRun(t, c.Client, tooLong.run); run.GetErrorClass() != vocab.ClassTimeout {
		t.Errorf("run = %v", run)
	}
}
