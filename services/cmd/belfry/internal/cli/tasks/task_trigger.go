package tasks

import (
	"context"
	"strings"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
)

// TriggerFlags say which calls of a task's trigger URL start a run.
type TriggerFlags struct {
	TriggerSignature *string  `enum:"github,standard_webhooks" placeholder:"KIND" help:"Refuse calls that lack this signature: ${enum}."`
	TriggerSecret    *string  `placeholder:"SECRET" help:"The name of your secret that the sender signs with."`
	TriggerEvent     []string `placeholder:"EVENT" help:"Run only for this event, such as push or pull_request.opened. Repeatable; replaces the list."`
	TriggerHeader    []string `placeholder:"HEADER" help:"Also pass this header on to the run. Repeatable; replaces the list."`
}

func (f *TriggerFlags) fillTrigger(task *pb.Task, m *console.Mask) {
	before := len(*m)
	rules := &pb.TriggerRules{
		Signature: console.Take(m, "trigger.signature", f.TriggerSignature), Secret: console.Take(m, "trigger.secret", f.TriggerSecret),
		Events: console.TakeList(m, "trigger.events", f.TriggerEvent), Headers: console.TakeList(m, "trigger.headers", f.TriggerHeader),
	}
	if len(*m) > before {
		task.Trigger = rules
	}
}

// describeTrigger words a task's rules for its trigger URL.
func describeTrigger(rules *pb.TriggerRules) string {
	var parts []string
	if rules.GetSignature() != "" {
		parts = append(parts, "a "+rules.Signature+" signature by the secret "+rules.Secret)
	}
	if events := rules.GetEvents(); len(events) > 0 {
		parts = append(parts, "the event "+strings.Join(events, " or "))
	}
	return strings.Join(parts, ", and ")
}

type taskTrigger struct {
	console.TaskArg
	Remove bool `help:"End the task's trigger instead."`
}

func (c *taskTrigger) Run(ctx context.Context, r *console.Remote, id console.ID) error {
	if c.Remove {
		answer, err := r.Tasks.DeleteTrigger(ctx, &pb.DeleteTriggerRequest{Id: id})
		if err != nil {
			return err
		}
		return r.Confirm(answer, "The task has no trigger now.")
	}
	trigger, err := r.Tasks.CreateTrigger(ctx, &pb.CreateTriggerRequest{Id: id})
	if err != nil {
		return err
	}
	r.Notef("A POST to this path, on Belfry's HTTP address, starts a run. It is shown once, and any earlier one has stopped working.")
	return r.Confirm(trigger, "%s", trigger.Path)
}
