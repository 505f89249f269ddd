package api_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

func TestTheOverviewAndARetrysLinks(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{})
	c, ctx := sys.Admin, t.Context()
	good := systest.RunOnce(t, c, &pb.Task{Name: "Good", Shell: &pb.Shell{Command: "echo fine"}})
	first := systest.RunOnce(t, c, &pb.Task{Name: "Bad", Shell: &pb.Shell{Command: "exit 3"}, Retry: &pb.Retry{MaxAttempts: 2, BackoffSeconds: 1}})
	retry := systest.AwaitRun(t, c, first.GetRetryRunId(), "FAILED")
	if retry.GetRetryOfRunId() != first.Id || retry.RetryRunId != nil || retry.TaskRevision != 1 {
		t.Errorf("the retry is %v", retry)
	}
	systest.Create(t, c, "0 * * * *", &pb.Task{Name: "Thrice", Shell: &pb.Shell{Command: "true"}, MaxExecutions: new(int32(3))})
	servertest.Exec(t, sys.DatabaseURL, "INSERT INTO task_spend VALUES ($1, current_date, 1), ($1, current_date - 10, 2), ($1, current_date - 40, 4)", good.TaskId)

	got, err := c.Overview.GetOverview(ctx, &pb.GetOverviewRequest{})
	if err != nil || len(got.Failing) != 1 || len(got.LatestResults) == 0 || len(got.Spend) != 1 || len(got.Timeline) != 3 {
		t.Fatalf("got %v, %v", got, err)
	}
	if got.Failing[0].LastFailure.GetId() != retry.Id || got.Spend[0].WeekUsd != 1 || got.Spend[0].MonthUsd != 3 ||
		got.Timeline[0].TaskName != "Bad" || got.Timeline[1].Marks[0].GetRunId() != good.Id || len(got.Timeline[2].Marks) != 3 {
		t.Errorf("got %v", got)
	}
}

func TestTheTimelineLeavesOutWhatACalendarSkips(t *testing.T) {
	t.Parallel()
	c, ctx := systest.Start(t, systest.Options{}).Admin, t.Context()
	opens := time.Now().UTC().Truncate(time.Hour).Add(3 * time.Hour)
	closes := opens.Add(4 * time.Hour)
	window := &pb.CalendarWindow{Cron: fmt.Sprintf("0 %d * * *", opens.Hour()), DurationSeconds: int32(closes.Sub(opens).Seconds())}
	if _, err := c.Calendars.SetCalendar(ctx, &pb.SetCalendarRequest{Name: "freeze", Windows: []*pb.CalendarWindow{window}}); err != nil {
		t.Fatal(err)
	}
	for _, limit := range []*int32{nil, new(int32(6))} {
		systest.Create(t, c, "0 * * * *", &pb.Task{Shell: &pb.Shell{Command: "true"}, ExceptCalendars: []string{"freeze"}, MaxExecutions: limit})
	}

	got, err := c.Overview.GetOverview(ctx, &pb.GetOverviewRequest{})
	if err != nil || len(got.Timeline) != 2 {
		t.Fatalf("got %v, %v", got, err)
	}
	for _, row := range got.Timeline {
		i := slices.IndexFunc(row.Marks, func(mark *pb.TimelineMark) bool { return !mark.At.AsTime().Before(opens) })
		if i < 1 || !row.Marks[i].At.AsTime().Equal(closes) {
			t.Errorf("the marks do not go on at %s: %v", closes, row)
		}
	}
	if fewest := min(len(got.Timeline[0].Marks), len(got.Timeline[1].Marks)); fewest != 6 {
		t.Errorf("a task that is to run 6 times has %d marks", fewest)
	}
}

func TestTheTimelineFindsASlotInTheMinuteThatACalendarEnds(t *testing.T) {
	t.Parallel()
	c, ctx := systest.Start(t, systest.Options{}).Admin, t.Context()
	hour := time.Now().UTC().Truncate(time.Hour).Add(3 * time.Hour)
	if _, err := c.Calendars.SetCalendar(ctx, &pb.SetCalendarRequest{Name: "half", Windows: []*pb.CalendarWindow{{Cron: "0 * * * *", DurationSeconds: 30}}}); err != nil {
		t.Fatal(err)
	}
	systest.Create(t, c, fmt.Sprintf("0,45 0 %d * * *", hour.Hour()), &pb.Task{Shell: &pb.Shell{Command: "true"}, ExceptCalendars: []string{"half"}})
	got, err := c.Overview.GetOverview(ctx, &pb.GetOverviewRequest{})
	if err != nil || len(got.Timeline) != 1 || len(got.Timeline[0].Marks) != 1 || !got.Timeline[0].Marks[0].At.AsTime().Equal(hour.Add(45*time.Second)) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestTheBellGroupsAndEndsStaleRequests(t *testing.T) {
	t.Parallel()
	c := systest.Start(t, systest.Options{Model: func(modeltest.Request) modeltest.Response {
		return modeltest.Response{Calls: []modeltest.Call{{Name: "write_file", Input: `{"path": "a", "content": "b"}`}}}
	}}).Admin
	ctx := t.Context()
	asking := systest.RunNow(t, c, systest.Create(t, c, systest.Distant, &pb.Task{Prompt: new("write"), ToolPolicy: map[string]string{"write_file": "ASK"}}).Id)
	systest.AwaitBell(t, c, 1)
	failing := systest.RunOnce(t, c, &pb.Task{Shell: &pb.Shell{Command: "exit 1"}}).TaskId
	systest.AwaitRun(t, c, systest.RunNow(t, c, failing))
	systest.AwaitBell(t, c, 3)
	list := func(cursor string) *pb.ListNotificationsResponse {
		page, err := c.Notifications.ListNotifications(ctx, &pb.ListNotificationsRequest{Grouped: true, Limit: new(int32(1)), Cursor: cursor})
		if err != nil || len(page.Notifications) != 1 {
			t.Fatalf("got %v, %v", page, err)
		}
		return page
	}
	page := list("")
	if entry := page.Notifications[0]; entry.GroupCount != 2 || entry.GroupUndismissedCount != 2 || page.UndismissedCount != 3 {
		t.Errorf("got %v", page)
	}
	if _, err := c.Notifications.DismissAllNotifications(ctx, &pb.DismissAllNotificationsRequest{Group: page.Notifications[0].Group}); err != nil {
		t.Fatal(err)
	}
	if last := list(page.GetNextCursor()); last.Notifications[0].Resolved || last.UndismissedCount != 1 || last.NextCursor != nil {
		t.Errorf("got %v", last)
	}
	if _, err := c.Runs.CancelRun(ctx, &pb.CancelRunRequest{Id: asking}); err != nil {
		t.Fatal(err)
	}
	if last := list(page.GetNextCursor()); !strings.Contains(last.Notifications[0].Title, "no longer needs") || last.UndismissedCount != 0 {
		t.Errorf("got %v", last)
	}
}
