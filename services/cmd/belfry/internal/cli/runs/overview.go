package runs

import (
	"context"
	"fmt"

	"google.golang.org/grpc/metadata"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

// OverviewCommand is `belfry overview`.
type OverviewCommand struct{ console.Connection }

// Run carries out the command.
func (*OverviewCommand) Run(ctx context.Context, r *console.Remote) error {
	overview, attention, err := readOverview(ctx, r)
	if err != nil {
		return err
	}
	teams, err := teamsInNeed(ctx, r)
	if err != nil {
		return err
	}
	return r.Print(overview, func(p *console.Page) {
		if attention == "" && len(teams) == 0 {
			p.Linef("Nothing needs you.")
		}
		p.Block("Needs you:", attention)
		for _, team := range teams {
			p.Block("Needs the team "+console.OneLine(team.name)+":", team.attention)
		}
		p.Block("Latest results:", linesOf(overview.LatestResults, func(run *pb.Run) string {
			return console.LocalTime(run.FinishedAt) + "  " + console.WithReason(run.TaskName, run.GetSummary())
		}))
		p.Block("Spend in 30 days:", linesOf(overview.Spend, func(s *pb.TaskSpend) string {
			return console.Dollars(&s.MonthUsd) + "  " + s.TaskName
		}))
	})
}

// readOverview also returns what needs attention, as lines.
func readOverview(ctx context.Context, r *console.Remote) (*pb.Overview, string, error) {
	overview, err := r.Overview.GetOverview(ctx, &pb.GetOverviewRequest{})
	if err != nil {
		return nil, "", err
	}
	waiting, err := r.Approvals.ListApprovals(ctx, &pb.ListApprovalsRequest{})
	return overview, linesOf(waiting.GetItems(), func(a *pb.Approval) string {
		return fmt.Sprintf("%s waits for approval to use %s (%s)", a.TaskName, a.Tool, a.Id)
	}) + linesOf(overview.Failing, failingLine) + linesOf(overview.NotRun, func(s *pb.SkippedSlots) string {
		return console.WithReason(s.TaskName+" skipped "+text.Count(s.SlotCount, "slot"), console.InWords(console.SkipWords, s.SkipReason))
	}) + linesOf(overview.Undelivered, func(u *pb.UndeliveredMessages) string {
		return console.WithReason(text.Count(u.Count, "message")+" did not reach "+u.ChannelName, u.LastError)
	}), err
}

type teamInNeed struct{ name, attention string }

// teamsInNeed looks at each of the caller's teams, unless the command is about one owner alone.
func teamsInNeed(ctx context.Context, r *console.Remote) (found []teamInNeed, err error) {
	if r.InTeam || r.JSON {
		return nil, nil
	}
	teams, err := r.Teams.ListTeams(ctx, &pb.ListTeamsRequest{})
	for _, team := range teams.GetItems() {
		if team.Role == "" {
			continue
		}
		if _, attention, err := readOverview(metadata.AppendToOutgoingContext(ctx, vocab.TeamHeader, team.Id), r); err != nil {
			return nil, err
		} else if attention != "" {
			found = append(found, teamInNeed{team.Name, attention})
		}
	}
	return found, err
}

func failingLine(t *pb.FailingTask) string {
	paused := console.If(t.PauseReason != nil, " and is paused")
	switch {
	case t.LastFailure == nil:
		return console.WithReason(t.TaskName+" is paused", console.InWords(console.PauseWords, t.GetPauseReason()))
	case t.FailureStreak > 1:
		return console.WithReason(fmt.Sprintf("%s has failed %d times in a row%s", t.TaskName, t.FailureStreak, paused), console.Outcome(t.LastFailure))
	}
	return console.WithReason(t.TaskName+" failed"+paused, console.Outcome(t.LastFailure))
}

// linesOf is [console.Lines] for lines that may be very long.
func linesOf[T any](items []T, say func(T) string) string {
	return console.Lines(items, func(item T) string { return console.Clip(say(item), 2*console.SentenceWidth) })
}
