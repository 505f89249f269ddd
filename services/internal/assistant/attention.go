package assistant

import (
	"context"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

type (
	attention struct {
		Failing     []failingTask     `json:"failing"`
		Approvals   []waitingApproval `json:"waiting_approvals" jsonschema:"only the user can decide these"`
		NotRun      []skippedSlots    `json:"not_run" jsonschema:"slots of the last three days that were skipped"`
		Undelivered []failingChannel  `json:"undelivered"`
	}
	failingTask struct {
		Task        string `json:"task"`
		Failures    int32  `json:"failures_in_a_row"`
		PauseReason string `json:"pause_reason,omitempty"`
		RunID       string `json:"run_id,omitempty"`
		Error       string `json:"error,omitempty"`
	}
	waitingApproval struct {
		Task      string `json:"task"`
		Target    string `json:"target"`
		RunID     string `json:"run_id"`
		ExpiresAt string `json:"expires_at"`
	}
	skippedSlots struct {
		Task   string `json:"task"`
		Reason string `json:"reason"`
		Slots  int32  `json:"slots"`
	}
	failingChannel struct {
		Channel  string `json:"channel"`
		Messages int32  `json:"messages"`
		Error    string `json:"error"`
	}
)

func (t tools) needsAttention(ctx context.Context, _ struct{}) (attention, error) {
	overview, err := t.Overview.GetOverview(ctx, &pb.GetOverviewRequest{})
	if err != nil {
		return attention{}, err
	}
	approvals, err := t.Approvals.ListApprovals(ctx, &pb.ListApprovalsRequest{})
	return attention{
		Failing: each(overview.Failing, func(f *pb.FailingTask) failingTask {
			return failingTask{f.TaskName, f.FailureStreak, f.GetPauseReason(), f.LastFailure.GetId(), text.Summary(f.LastFailure.GetErrorDetail())}
		}),
		Approvals: each(approvals.GetItems(), func(a *pb.Approval) waitingApproval {
			return waitingApproval{a.TaskName, a.Target, a.RunId, instant(a.ExpiresAt, "")}
		}),
		NotRun: each(overview.NotRun, func(s *pb.SkippedSlots) skippedSlots { return skippedSlots{s.TaskName, s.SkipReason, s.SlotCount} }),
		Undelivered: each(overview.Undelivered, func(u *pb.UndeliveredMessages) failingChannel {
			return failingChannel{u.ChannelName, u.Count, u.LastError}
		}),
	}, err
}
