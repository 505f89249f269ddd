package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
)

const (
	defaultPingTimeout = 3 * time.Second
	maxPingBytes       = 100_000
)

// A Monitor reports a job that runs in this program to a monitor in Belfry. It needs no [Client] and no token.
type Monitor struct {
	// URL is the monitor's ping URL.
	URL string
	// Timeout bounds each of the two pings. It defaults to 3 seconds.
	Timeout time.Duration
	// Log is warned of a ping that failed, and never gets the URL. It defaults to [slog.Default].
	Log *slog.Logger
}

// Run calls job, reports its start and its end, and returns its error. A panic is reported as a failure, and goes on.
//
// The job starts at once, and a ping that fails is only logged. Run returns
// after the pings, even if ctx has ended, so that the program does not exit before them.
func (m Monitor) Run(ctx context.Context, job func(context.Context) error) error {
	runID, started := uuid.NewString(), make(chan struct{})
	ping := func(signal, text string) {
		if err := m.send(context.WithoutCancel(ctx), signal, runID, text); err != nil {
			cmp.Or(m.Log, slog.Default()).WarnContext(ctx, "a monitor's ping failed", "signal", signal, "error", err)
		}
	}
	go func() {
		defer close(started)
		ping("start", "")
	}()
	err := errors.New("the job panicked")
	defer func() {
		// A start that came second would begin another run.
		<-started
		ping(outcome(err))
	}()
	err = job(ctx)
	return err
}

func outcome(err error) (signal, text string) {
	if err == nil {
		return "0", ""
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() > 0 && exit.ExitCode() < 256 {
		return strconv.Itoa(exit.ExitCode()), err.Error()
	}
	return "fail", err.Error()
}

func (m Monitor) send(ctx context.Context, signal, runID, text string) error {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(m.Timeout, defaultPingTimeout))
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimSpace(m.URL), strings.NewReader(text[:min(len(text), maxPingBytes)]))
	if err != nil {
		return errors.New("the ping URL is not a URL")
	}
	request.URL.Path = strings.TrimSuffix(request.URL.Path, "/") + "/" + signal
	request.URL.RawQuery = "rid=" + runID
	answer, err := http.DefaultClient.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err // Without the URL, which is a secret.
	} else if err != nil {
		return err
	}
	defer answer.Body.Close()
	if answer.StatusCode != http.StatusOK {
		return fmt.Errorf("HTTP %d", answer.StatusCode)
	}
	return nil
}
