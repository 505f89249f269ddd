package ownership

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

// The kinds of need, beside those of integrations.
const (
	needSecret   = "secret"
	needCalendar = "calendar"
	needSkill    = "skill"
	needChannel  = "channel"
	needHandler  = "handler"
	needOperator = "operator"
	// needOperatorsSecret is a secret that a command reads, and whose value an operator must therefore have set.
	needOperatorsSecret = "operator-set secret"
	needPluginData      = "plugin data"
	// needDefaultChannel is met by any of the new owner's default channels.
	needDefaultChannel = "default channel"
)

// holdings is everything that one owner's tasks can refer to.
type holdings []dbgen.ListHoldingsRow

// find looks a thing up by its key or by its name.
func (h holdings) find(kind, ref string) (dbgen.ListHoldingsRow, bool) {
	for _, thing := range h {
		if thing.Kind == kind && (thing.Key == ref || thing.Name == ref || kind == needChannel && strings.EqualFold(thing.Name, ref)) {
			return thing, true
		}
	}
	return dbgen.ListHoldingsRow{}, false
}

// references returns what a task refers to, by kind. Any word of a prompt may be the name of a skill.
func references(task *pb.Task) map[string][]string {
	betweenWords := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_' }
	refs := map[string][]string{}
	add := func(kind string, more ...string) { refs[kind] = append(refs[kind], more...) }
	add(needSecret, taskspec.CommandSecrets(task)...)
	add(needOperatorsSecret, taskspec.CommandSecrets(task)...)
	add(needSecret, task.Handler.GetSecrets()...)
	add(needSecret, task.Trigger.GetSecret())
	add(needCalendar, task.ExceptCalendars...)
	add(needSkill, strings.FieldsFunc(task.GetPrompt(), betweenWords)...)
	add(needChannel, task.Notify.GetChannelIds()...)
	add(needHandler, task.Handler.GetRef())
	add(vocab.IntegrationAgent, task.GetAgentId())
	add(vocab.IntegrationApp, task.PreApprovedAppIds...)
	add(vocab.IntegrationMCP, task.PreApprovedMcpServerIds...)
	for _, in := range task.Inputs {
		add(needSecret, in.Git.GetSecret())
		add(vocab.IntegrationApp, in.App.GetName())
	}
	for _, target := range slices.Concat(task.Integrations, slices.Collect(maps.Keys(task.ToolPolicy))) {
		kind, rest, _ := strings.Cut(target, ":")
		if name, _, _ := strings.Cut(rest, ":"); (kind == vocab.IntegrationApp || kind == vocab.IntegrationMCP) && task.ToolPolicy[target] != vocab.Deny {
			add(kind, name)
		}
	}
	return refs
}

// missing returns what a task uses of one owner's holdings, and would not find under the same name in another's.
func missing(task *pb.Task, from, to holdings) (needs []*pb.Need) {
	refs := references(task)
	for _, thing := range from {
		used := slices.Contains(refs[thing.Kind], thing.Key) || slices.Contains(refs[thing.Kind], thing.Name)
		if _, exists := to.find(needSecret, thing.Name); thing.Kind == needOperatorsSecret && !exists {
			continue // It is listed as a secret.
		}
		if _, has := to.find(thing.Kind, thing.Name); used && !has {
			needs = append(needs, &pb.Need{Kind: thing.Kind, Name: thing.Name})
		}
	}
	isDefault := func(thing dbgen.ListHoldingsRow) bool { return thing.Kind == needDefaultChannel }
	if slices.ContainsFunc(from, isDefault) && !slices.ContainsFunc(to, isDefault) && len(channelsFor(task, from, from)) == 0 {
		needs = append(needs, &pb.Need{Kind: needDefaultChannel})
	}
	return needs
}

// channelsFor returns the IDs of the new owner's channels that have the names of a task's.
func channelsFor(task *pb.Task, from, to holdings) (ids []string) {
	for _, id := range task.Notify.GetChannelIds() {
		if old, exists := from.find(needChannel, id); exists {
			if same, has := to.find(needChannel, old.Name); has {
				ids = append(ids, same.Key)
			}
		}
	}
	return ids
}
