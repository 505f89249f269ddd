package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
)

// stepCommand starts one program beside the shell.
const stepCommand = "ls"

type steps struct {
	Steps int           `default:"40" help:"How many calls of the shell the agent makes."`
	Think time.Duration `default:"50ms" help:"How long the model takes to answer. That time is not counted."`
}

// model asks for the shell, and sends on gaps how long Belfry took to come back from each step.
func (s steps) model(gaps chan<- float64) http.HandlerFunc {
	var calls int
	var answered time.Time
	return func(w http.ResponseWriter, r *http.Request) {
		if calls > 0 {
			gaps <- time.Since(answered).Seconds() * 1000
		}
		_, _ = io.Copy(io.Discard, r.Body)
		time.Sleep(s.Think)
		// No two calls are alike, or the agent would be taken to be stuck in a loop.
		tool, input := "shell", fmt.Sprintf(`{"command":"%s # %d"}`, stepCommand, calls)
		if calls++; calls > s.Steps {
			tool, input = "finish", `{"outcome":"done","summary":"Listed."}`
		}
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, `data: {"choices":[{"delta":{"tool_calls":[{"index":0,"id":"c%d","type":"function","function":{"name":%q,"arguments":%q}}]},`+
			`"finish_reason":"tool_calls"}]}`+"\n\ndata: [DONE]\n\n", calls, tool, input)
		answered = time.Now()
	}
}

func (s steps) Run(ctx context.Context, out report) error {
	gaps := make(chan float64, s.Steps)
	model := httptest.NewServer(s.model(gaps))
	defer model.Close()
	b, err := startBelfry(ctx, "BELFRY_MODEL=openai/bench", "OPENAI_BASE_URL="+model.URL)
	if err != nil {
		return err
	}
	defer b.close()
	slot := newRhythm(1, time.Minute, 1).first
	task := client.At(slot).Apply(&pb.Task{Name: "steps", Prompt: new("List the files."), ToolPolicy: map[string]string{"shell": "ALWAYS"}})
	if _, err := b.seed(ctx, task, 1); err != nil {
		return err
	}
	if _, err := b.awaitSlot(ctx, slot, 1); err != nil {
		return err
	}
	if err := b.allSucceeded(ctx); err != nil {
		return err
	}
	ours := make([]figures, s.Steps)
	for i := range ours {
		ours[i] = figures{"step_ms": <-gaps}
	}
	out["belfry"] = medians(ours)
	bare := calls{"step_ms": func() (any, error) { return exec.CommandContext(ctx, "sh", "-c", stepCommand).Output() }}
	if out["bare"], err = bare.medians(s.Steps); err != nil {
		return err
	}
	out["belfry_over_bare"] = out["belfry"].over(out["bare"])
	return nil
}
