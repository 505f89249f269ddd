package turn

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/schedule"
	"github.com/belfry-scheduler/belfry/services/executor/internal/workspace"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

// situationHeading begins the part of a guide that changes from run to run. It comes last, because vendors cache a request only up to its first change.
const situationHeading = "\n## This run\n\n"

func skillPath(skill *pb.Skill) string { return skillsFolder + "/" + skill.Name + ".md" }

// guide returns the AGENTS.md of a turn. Previous may be nil.
func (t *Turn) guide(previous *pb.Run, leftFiles bool, skills []*pb.Skill) string {
	zone, err := schedule.LoadZone(t.Task.Timezone)
	if err != nil {
		zone = time.UTC
	}
	local := func(at time.Time) string { return at.In(zone).Format("Monday 2 January 2006, 15:04:05 MST") }
	var g strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&g, format+"\n", args...) }

	if !t.Scheduled() {
		line("# Conversation: %s\n\nA person is talking with you, and reads your answer.\n", t.Session.Name)
	} else {
		line("# Scheduled task: %s\n\nNobody is watching, and nobody can answer a question. Do the work, and then give the result, the most important thing first. If you could not do it, say so plainly.\n", t.Task.Name)
	}
	line("## Workspace\n\nThe files that you leave in this folder are kept for people to download.")
	if t.Scheduled() {
		line("`%s/` alone carries over to the task's next run: look there first, and keep there what that run should know. "+
			"It holds up to %d files of %d MiB in all, and your changes to it are kept only if this run succeeds.", memoryFolder, memoryQuota.Files, memoryQuota.Bytes>>20)
		line("Put the files that are part of the result in `%s/`, which is sent with it. It holds up to %d files of %d MiB in all.",
			workspace.OutputsFolder, workspace.OutputsQuota.Files, workspace.OutputsQuota.Bytes>>20)
	}
	if len(skills) > 0 {
		line("\n## Skills\n\nRead those that bear on the work.\n")
		for _, skill := range skills {
			line("- `%s`: %s", skillPath(skill), cmp.Or(skill.Description, skill.Name))
		}
	}

	g.WriteString(situationHeading)
	if t.Scheduled() {
		if t.ScheduledFor.IsZero() {
			line("- Slot: none, because this run was started by hand or by a trigger")
		} else {
			line("- Slot: %s", local(t.ScheduledFor))
		}
		line("- Last run: %s", lastRun(previous, local))
	}
	line("- Started: %s\n- Time zone: %s\n- Time limit: %s", local(t.StartedAt), zone, t.Timeout())
	if leftFiles {
		line("\n`%s/` holds what the last run wrote. That run did not succeed, so do not take what it says there for done, or for told to anyone.", failedRunFolder)
	}
	return g.String()
}

// SplitGuide separates what a guide says in each of a task's runs from what it says of this one.
func SplitGuide(guide string) (stable, situation string) {
	stable, situation, _ = strings.Cut(guide, situationHeading)
	return stable, situationHeading + situation
}

func lastRun(run *pb.Run, local func(time.Time) string) string {
	if run == nil {
		return "none, this is the first"
	}
	status := run.Status
	if run.ErrorClass != nil {
		status += " (" + run.GetErrorClass() + ")"
	}
	return fmt.Sprintf("%s on %s: %q", status, local(run.FinishedAt.AsTime()), text.Summary(cmp.Or(run.GetErrorDetail(), run.GetSummary())))
}
