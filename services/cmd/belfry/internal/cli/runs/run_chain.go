package runs

import (
	"context"
	"fmt"
	"slices"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
)

type runChain struct{ RunArg }

func (c *runChain) Run(ctx context.Context, r *console.Remote) error {
	return showChain(ctx, r, c.Ref, func(id string) (*pb.Chain, error) { return r.Runs.GetChain(ctx, &pb.GetChainRequest{RunId: id}) })
}

type runRerun struct {
	RunArg
	Wait bool `help:"Follow the chain, and exit 1 unless it succeeds."`
}

func (c *runRerun) Run(ctx context.Context, r *console.Remote) error {
	run, err := FindRun(ctx, r, c.Ref, startedOrDue)
	if err != nil {
		return err
	}
	chain, err := r.Runs.RerunChain(ctx, &pb.RerunChainRequest{RunId: run.Id})
	if err != nil {
		return err
	}
	if !c.Wait {
		return printChain(r, chain)
	}
	shown := map[string]bool{}
	for _, step := range chain.Steps {
		shown[step.Run.GetId()] = vocab.Finished(step.Run.GetStatus())
	}
	return followChain(ctx, r, run.Id, shown)
}

// showChain prints the chain with which call answers for a run.
func showChain(ctx context.Context, r *console.Remote, ref string, call func(runID string) (*pb.Chain, error)) error {
	run, err := FindRun(ctx, r, ref, startedOrDue)
	if err != nil {
		return err
	}
	chain, err := call(run.Id)
	if err != nil {
		return err
	}
	return printChain(r, chain)
}

func printChain(r *console.Remote, chain *pb.Chain) error {
	var steps []console.Field
	for _, step := range chain.Steps {
		state := "waits for the steps before it"
		if run := step.Run; run != nil {
			state = run.Id + "  " + console.WithReason(run.Status, console.Clip(console.Outcome(run), console.SentenceWidth))
		}
		steps = append(steps, console.Field{console.Clip(step.TaskName, console.NameWidth), state})
	}
	return r.Print(chain, func(p *console.Page) { p.Fields(steps...) })
}

// followChain shows, one after another, the runs of a chain that are not among those shown. It fails unless the chain ends well.
func followChain(ctx context.Context, r *console.Remote, id string, shown map[string]bool) error {
	for {
		chain, err := r.Chain(ctx, id)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(chain.Steps, func(step *pb.ChainStep) bool { return step.Run != nil && !shown[step.Run.Id] })
		if i < 0 {
			return endOfChain(r, chain)
		}
		next := chain.Steps[i].Run
		if shown[next.Id] = true; next.Status == vocab.Skipped {
			continue
		}
		r.Notef("")
		r.Notef("Waiting for %s, attempt %d.", next.TaskName, next.Attempt)
		if _, err := watchRun(ctx, r, next.Id); err != nil {
			return err
		}
	}
}

// endOfChain fails unless each step succeeded or was not needed, like one that waits for a failure which did not come.
func endOfChain(r *console.Remote, chain *pb.Chain) error {
	if len(chain.Steps) > 1 && !r.JSON {
		r.Notef("")
		if err := printChain(r, chain); err != nil {
			return err
		}
	}
	for _, step := range chain.Steps {
		switch run := step.Run; {
		case run.GetStatus() == vocab.Succeeded, run.GetSkipReason() == vocab.SkipUpstreamFailed && len(step.After) > 0:
		case len(chain.Steps) == 1:
			return fmt.Errorf("the run ended as %s", run.GetStatus())
		default:
			return fmt.Errorf("the step %s ended as %s", console.OneLine(step.TaskName), run.GetStatus())
		}
	}
	return nil
}
