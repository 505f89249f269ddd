package e2e

import (
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

func TestThreeDispatchersNeverFireTwice(t *testing.T) {
	t.Parallel()
	var model counting
	c := newCluster(t, model.answer)
	victim := c.start("dispatcher")
	for _, service := range []string{"dispatcher", "dispatcher", "executor", "executor"} {
		c.start(service)
	}
	var tasks []*pb.Task
	for i := range 15 {
		tasks = append(tasks, systest.Create(t, c.Client, systest.EverySecond, &pb.Task{Prompt: new(strconv.Itoa(i))}))
	}
	systest.AwaitRuns(t, c.Client, tasks[14].Id, 4, nil)
	victim.kill()
	systest.AwaitRuns(t, c.Client, tasks[14].Id, 6, nil)

	for _, task := range tasks {
		systest.Update(t, c.Client, task.Id, &pb.Task{Status: vocab.TaskPaused})
	}
	for _, task := range tasks {
		slot, succeeded := task.NextRunAt.AsTime(), 0
		for _, run := range systest.Runs(t, c.Client, task.Id, nil) {
			if !run.ScheduledFor.AsTime().Equal(slot) {
				t.Fatalf("want a row for %s, got %v", slot, run)
			}
			slot = slot.Add(time.Duration(run.SlotCount) * time.Second)
			if systest.AwaitRun(t, c.Client, run.Id, vocab.Succeeded, vocab.Skipped).Status == vocab.Succeeded {
				succeeded++
			}
		}
		if calls := model.count(task.GetPrompt()); calls != succeeded || calls == 0 {
			t.Errorf("%d runs succeeded, and the model was called %d times", succeeded, calls)
		}
	}
}

func TestMigrationsRaceSafely(t *testing.T) {
	t.Parallel()
	database := servertest.EmptyDatabase(t)
	var racers []*process
	for range 4 {
		racers = append(racers, launch(t, nil, belfry(t), "migrate", "--database-url", database))
	}
	for i, p := range racers {
		if code := p.exitCode(t); code != 0 {
			t.Errorf("racer %d exited %d", i, code)
		}
	}
	if n := servertest.Query[int](t, database, "SELECT count(*) FROM tenants"); n != 1 {
		t.Errorf("%d tenants", n)
	}
}

func TestTheNewestProcessTakesANameOver(t *testing.T) {
	t.Parallel()
	c := newCluster(t, nil)
	c.start("dispatcher")
	older := c.start("executor", "--node-id=twin", "--slots=1")
	c.start("executor", "--node-id=twin", "--slots=2")
	if line := older.line(t, "same --node-id"); !strings.Contains(line, "ERROR") {
		t.Error(line)
	}
	joined := c.nodes()[0].JoinedAt.AsTime()
	older.signal(syscall.SIGTERM)
	older.exitCode(t)
	if nodes := c.nodes(); len(nodes) != 1 || nodes[0].Slots != 2 || nodes[0].Draining || !nodes[0].JoinedAt.AsTime().Equal(joined) {
		t.Errorf("nodes = %v", nodes)
	}
}
