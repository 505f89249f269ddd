package client_test

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
)

const longEnough = time.Minute

func TestAMonitorReportsHowItsJobEnded(t *testing.T) {
	t.Parallel()
	c := newUser(t)
	for name, want := range map[string]struct {
		job         func(context.Context) error
		status, log string
		exitCode    int32
	}{
		"success": {job: func(context.Context) error { return nil }, status: vocab.Succeeded},
		"error":   {job: func(context.Context) error { return errors.New("disk full") }, status: vocab.Failed, log: "disk full"},
		"exit":    {job: func(context.Context) error { return exec.Command("sh", "-c", "exit 3").Run() }, status: vocab.Failed, exitCode: 3},
		"panic":   {job: func(context.Context) error { panic("boom") }, status: vocab.Failed, log: "panicked"},
	} {
		task, err := c.Tasks.CreateTask(t.Context(), &pb.CreateTaskRequest{Task: client.Cron("0 0 29 2 *").Apply(&pb.Task{Name: name, Monitor: &pb.Monitor{}})})
		check(t, err)
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		func() {
			defer func() {
				if panicked := recover() != nil; panicked != (name == "panic") {
					t.Errorf("%s: panicked is %t", name, panicked)
				}
			}()
			if err := (client.Monitor{URL: task.GetPingUrl(), Timeout: longEnough}).Run(ended, want.job); (err == nil) != (name == "success") {
				t.Errorf("%s: got %v", name, err)
			}
		}()
		runs, err := client.Collect(c.AllRuns(t.Context(), &pb.ListRunsRequest{TaskId: task.Id}))
		if err != nil || len(runs) != 1 || runs[0].Status != want.status || want.exitCode != 0 && runs[0].Result.GetExitCode() != want.exitCode {
			t.Fatalf("%s: got %v, %v", name, runs, err)
		}
		if log, err := client.Collect(c.Log(t.Context(), runs[0].Id)); want.log != "" && (len(log) != 1 || !strings.Contains(log[0].Text, want.log)) {
			t.Errorf("%s: the log is %v, %v", name, log, err)
		}
	}
}

func TestAJobDoesNotWaitForItsFirstPing(t *testing.T) {
	t.Parallel()
	ran := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-ran }))
	defer server.Close()
	var log strings.Builder
	monitor := client.Monitor{URL: server.URL, Timeout: longEnough, Log: slog.New(slog.NewTextHandler(&log, nil))}
	if err := monitor.Run(t.Context(), func(context.Context) error { close(ran); return nil }); err != nil || log.Len() > 0 {
		t.Errorf("got %v, and the log %s", err, &log)
	}
}

func TestAPingThatFailsIsOnlyLogged(t *testing.T) {
	t.Parallel()
	refusing := httptest.NewServer(http.NotFoundHandler())
	defer refusing.Close()
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	defer silent.Close()
	for _, base := range []string{refusing.URL, silent.URL, "", ":"} {
		var log strings.Builder
		monitor := client.Monitor{URL: base + "/ping/s3cret", Timeout: 50 * time.Millisecond, Log: slog.New(slog.NewTextHandler(&log, nil))}
		err := monitor.Run(t.Context(), func(context.Context) error { return nil })
		if err != nil || strings.Count(log.String(), "ping failed") != 2 || strings.Contains(log.String(), "s3cret") {
			t.Errorf("%q: got %v, and the log %s", base, err, &log)
		}
	}
}
