//go:build linux

package e2e

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

// Each add method of chaos puts one kind of load on Belfry, and returns the check of what became of it.

const (
	everyOtherSecond = "*/2 * * * * *"
	inTheBurst       = "*/3 * * * * *"
	// pausedOften names the tasks whose slots have gaps.
	pausedOften = "paused often"
)

func (c *chaos) create(cron string, task *pb.Task) *pb.Task {
	c.tasks = append(c.tasks, systest.Create(c.t, c.Client, cron, task))
	return c.tasks[len(c.tasks)-1]
}

// repeat acts as a user does, with a wait after each act, until ctx ends. Many of a user's calls fail, for want of an api or a database.
func repeat(ctx context.Context, wait time.Duration, act func(nth int)) {
	for nth := 0; ctx.Err() == nil; nth++ {
		act(nth)
		time.Sleep(wait)
	}
}

func (c *chaos) meddle(wait time.Duration, act func(nth int)) {
	c.meddlers.Go(func() { repeat(c.meddling, wait, act) })
}

func (c *chaos) update(task string, changes *pb.Task) (ok bool) {
	_, err := c.Tasks.UpdateTask(c.meddling, &pb.UpdateTaskRequest{Id: task, Task: changes})
	return err == nil
}

// addCommands also edits tasks in turn, so that runs written ahead are withdrawn at all moments.
func (c *chaos) addCommands() (check func()) {
	for i, work := range []string{"true", "sleep 0.7", "sleep 0.9", "sleep 1.5", "sleep 0.9; false", outlastsLeases} {
		c.create(systest.EverySecond, &pb.Task{Name: fmt.Sprint(i, " ", work), Shell: c.witness.watching(work)})
	}
	// Commands are too costly to make up a burst, so a few go along with handlers, which have no witness.
	for _, work := range []string{"true", "true", "sleep 0.5", "false"} {
		c.create(inTheBurst, &pb.Task{Name: "burst " + work, Shell: c.witness.watching(work)})
	}
	for range policy.SmallestBurst + 5 {
		c.create(inTheBurst, &pb.Task{Name: "burst", Handler: &pb.Handler{Ref: "host:refresh-settings"}})
	}
	servertest.Await(c.t, "the burst to be written ahead", func() bool {
		time.Sleep(poll)
		return servertest.Query[bool](c.t, c.database, "SELECT EXISTS (SELECT FROM runs WHERE scheduled_for > now())")
	})

	// The edits' numbers rise, and each is written as its task's description.
	type edit struct {
		Task     string    `json:"task"`
		Number   int       `json:"number"`
		Answered time.Time `json:"answered"`
	}
	var edits []edit
	edited := c.tasks[:16]
	c.meddle(230*time.Millisecond, func(nth int) {
		if task := edited[nth%len(edited)].Id; c.update(task, &pb.Task{Description: new(strconv.Itoa(nth))}) {
			edits = append(edits, edit{task, nth, time.Now()})
		}
	})
	return func() {
		c.wantSome("edits", len(edits))
		c.wantNone("an edit that answered before their slot does not apply to these runs", `SELECT DISTINCT r.id
			FROM jsonb_to_recordset($1) e (task uuid, number integer, answered timestamptz)
			JOIN runs r ON r.task_id = e.task AND r.scheduled_for > e.answered JOIN task_revisions v USING (task_id, revision)
			WHERE coalesce(nullif(v.spec ->> 'description', '')::integer, -1) < e.number`, edits)
	}
}

// addPauses pauses and resumes a lone task, and one of the burst.
func (c *chaos) addPauses() (check func()) {
	// A pause lasts from its answer until the first request to resume.
	type pause struct {
		Task  string    `json:"task"`
		Began time.Time `json:"began"`
		Ended time.Time `json:"ended"`
	}
	var pauses [2][]pause
	for i, cron := range []string{systest.EverySecond, inTheBurst} {
		task := c.create(cron, &pb.Task{Name: pausedOften, Shell: c.witness.watching("true")}).Id
		c.meddle(2300*time.Millisecond, func(int) {
			if c.update(task, &pb.Task{Status: vocab.TaskPaused}) {
				began := time.Now()
				time.Sleep(1600 * time.Millisecond)
				pauses[i] = append(pauses[i], pause{task, began, time.Now()})
			}
			c.update(task, &pb.Task{Status: vocab.TaskActive})
		})
	}
	return func() {
		c.wantSome("pauses", len(pauses[0])+len(pauses[1]))
		c.wantNone("these slots fell in a pause, and have a row", `SELECT r
			FROM jsonb_to_recordset($1) p (task uuid, began timestamptz, ended timestamptz)
			JOIN runs r ON r.task_id = p.task AND r.scheduled_for BETWEEN p.began AND p.ended`, append(pauses[0], pauses[1]...))
	}
}

// addChain makes a diamond, one of whose sides fails for some slots, and a step that follows that failure.
func (c *chaos) addChain() (check func()) {
	step := func(name, work string, after ...*pb.After) string {
		task := client.Manual().Apply(&pb.Task{Name: name, Shell: c.witness.watching(work), After: after})
		c.tasks = append(c.tasks, must(c.Tasks.CreateTask(c.t.Context(), &pb.CreateTaskRequest{Task: task})))
		return c.tasks[len(c.tasks)-1].Id
	}
	root := c.create(everyOtherSecond, &pb.Task{Name: "root", Shell: c.witness.watching(`echo $BELFRY_SCHEDULED_FOR`)}).Id
	left := step("left", `read slot <"$BELFRY_INPUT_DIR/root/result.txt"; test "$slot" = $BELFRY_SCHEDULED_FOR`, &pb.After{TaskId: root})
	right := step("right", `case $BELFRY_SCHEDULED_FOR in *[04]Z) false; esac`, &pb.After{TaskId: root})
	step("join", "true", &pb.After{TaskId: left}, &pb.After{TaskId: right})
	step("repair", "true", &pb.After{TaskId: right, On: vocab.OnFailure})
	whole := time.Now()
	return func() {
		c.wantNone("want one row of each step for each row of the root, but not so for", `
			SELECT (l.task_id, r.scheduled_for, r.status, r.skip_reason)
			FROM runs r CROSS JOIN (SELECT DISTINCT task_id FROM task_links) l
			LEFT JOIN runs s ON s.task_id = l.task_id AND s.scheduled_for = r.scheduled_for AND s.slot_count = r.slot_count
			WHERE r.task_id = $1 AND r.scheduled_for > $2 GROUP BY l.task_id, r.id HAVING count(s.id) <> 1`, root, whole)
		c.wantNone("these steps have no root", `SELECT s FROM runs s WHERE s.task_id IN (SELECT task_id FROM task_links)
			AND NOT EXISTS (SELECT FROM runs r WHERE r.task_id = $1 AND r.scheduled_for = s.scheduled_for)`, root)
		c.wantNone("these steps ran, or did not, against how the steps before them ended", `
			SELECT s FROM runs s JOIN task_links l USING (task_id) JOIN runs e ON e.task_id = l.after_id AND e.scheduled_for = s.scheduled_for
			JOIN runs r ON r.task_id = $1 AND r.scheduled_for = s.scheduled_for AND r.status IN ('SUCCEEDED', 'FAILED')
			GROUP BY s.id
			HAVING bool_and(e.status <> 'CANCELLED' AND (e.status = 'SUCCEEDED') = (l.condition = 'success')) = (s.status = 'SKIPPED')
				OR s.started_at < max(e.finished_at)`, root)
		c.wantNone("these steps did not get the root's result", "SELECT r FROM runs r WHERE task_id = $1 AND error_class = 'exit_code'", left)
	}
}

// wantSome keeps a check from passing because nothing happened.
func (c *chaos) wantSome(what string, count int) {
	c.t.Helper()
	if c.t.Logf("%d %s", count, what); count == 0 {
		c.t.Errorf("there were no %s", what)
	}
}
