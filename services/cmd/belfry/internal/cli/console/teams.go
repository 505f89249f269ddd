package console

import (
	"context"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
)

// TeamID is [Remote.TaskID] for a team.
func (r *Remote) TeamID(ctx context.Context, ref string) (string, error) {
	return IDOf("team", ref, func(yield func(*pb.Team, error) bool) {
		teams, err := r.Teams.ListTeams(ctx, &pb.ListTeamsRequest{})
		if err != nil {
			yield(nil, err)
		}
		for _, team := range teams.GetItems() {
			if !yield(team, nil) {
				return
			}
		}
	})
}

// ColleagueID is [Remote.UserID] for any caller. Users who are not admins can name only themselves and the members of their teams.
func (r *Remote) ColleagueID(ctx context.Context, ref string) (string, error) {
	me, err := r.Account.GetMe(ctx, &pb.GetMeRequest{})
	switch {
	case err != nil || me.Name == ref:
		return me.GetId(), err
	case IsID(ref) || me.Role == vocab.RoleAdmin:
		return r.UserID(ctx, ref)
	}
	teams, err := r.Teams.ListTeams(ctx, &pb.ListTeamsRequest{})
	if err != nil {
		return "", err
	}
	for _, listed := range teams.Items {
		team, err := r.Teams.GetTeam(ctx, &pb.GetTeamRequest{Id: listed.Id})
		if err != nil {
			return "", err
		}
		for _, member := range team.Members {
			if member.Name == ref {
				return member.UserId, nil
			}
		}
	}
	return "", BadInput("nobody in your teams is named %q: give the ID that their `belfry whoami` shows", ref)
}
