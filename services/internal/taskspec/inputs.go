package taskspec

import (
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/jq"
	"github.com/belfry-scheduler/belfry/services/internal/readable"
)

const (
	maxInputs   = 20
	maxURLBytes = 4096
	maxRefBytes = 250
)

var (
	inputName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`)
	gitRef    = regexp.MustCompile(`^[^-\s~^:?*\[\\][^\s~^:?*\[\\]*$`)
)

// InputKind returns the kind of an input, or "" unless it has exactly one.
func InputKind(in *pb.Input) (kind string) {
	for candidate, set := range map[string]bool{
		core.InputPage: in.Url != nil, core.InputFeed: in.Feed != nil, core.InputApp: in.App != nil, core.InputCommand: in.Shell != nil, core.InputGit: in.Git != nil,
	} {
		if set && kind != "" {
			return ""
		} else if set {
			kind = candidate
		}
	}
	return kind
}

// RunsCommands reports whether a task runs a command outside the sandbox, as its work or for an input.
func RunsCommands(task *pb.Task) bool {
	return task.GetShell() != nil || slices.ContainsFunc(task.GetInputs(), func(in *pb.Input) bool { return in.GetShell() != nil })
}

// CommandSecrets returns the names of the secrets that a task's commands read.
func CommandSecrets(task *pb.Task) []string {
	names := slices.Collect(maps.Values(task.GetShell().GetSecrets()))
	for _, in := range task.GetInputs() {
		names = slices.AppendSeq(names, maps.Values(in.Shell.GetSecrets()))
	}
	return names
}

func (s *Spec) checkInputs() error {
	task := s.Task
	if !task.GetOnlyIfChanged() {
		task.OnlyIfChanged = nil
	}
	switch hasFeed := slices.ContainsFunc(task.Inputs, func(in *pb.Input) bool { return in.Feed != nil }); {
	case len(task.Inputs) > maxInputs:
		return fault.Invalid("inputs", "must have at most %d entries, not %d", maxInputs, len(task.Inputs))
	case task.GetOnlyIfChanged() && len(task.Inputs) == 0:
		return fault.Invalid("only_if_changed", "needs at least one input to compare")
	case task.Scope == vocab.ScopeAllNode && (hasFeed || task.GetOnlyIfChanged()):
		return fault.Invalid("scope", "cannot be all_node with a feed or only_if_changed, because the nodes would share what the task has seen")
	}
	// Some file systems do not tell capitals from small letters.
	taken := map[string]bool{}
	for i, in := range task.Inputs {
		field, name := fmt.Sprintf("inputs.%d", i), strings.ToLower(in.Name)
		switch {
		case !inputName.MatchString(in.Name):
			return fault.Invalid(field+".name", "must be 1 to 64 letters, digits, _ and -, and start with a letter or a digit, not %.80q", in.Name)
		case name == core.TriggerInput:
			return fault.Invalid(field+".name", "cannot be %q, which is the name of a trigger's body", in.Name)
		case taken[name]:
			return fault.Invalid(field+".name", "must differ from the other inputs' names, and %q is taken", in.Name)
		}
		taken[name] = true
		if err := checkInput(field, in); err != nil {
			return err
		}
	}
	return nil
}

func checkInput(field string, in *pb.Input) error {
	dropEmpty(&in.Selector, &in.Jq)
	switch kind := InputKind(in); {
	case kind == "":
		return fault.Invalid(field, "needs exactly one of url, feed, app, shell and git")
	case in.Selector != nil && kind != core.InputPage:
		return fault.Invalid(field+".selector", "is for an input with a url")
	case in.Jq != nil && kind != core.InputApp:
		return fault.Invalid(field+".jq", "is for an input with an app")
	case kind == core.InputPage:
		return fault.First(checkURL(field+".url", in.GetUrl()), checkWith(field+".selector", in.Selector, readable.CheckSelector))
	case kind == core.InputFeed:
		return checkURL(field+".feed", in.GetFeed())
	case kind == core.InputApp:
		return fault.First(
			fault.Required(field+".app.name", in.App.Name, fault.MaxNameLength), fault.Required(field+".app.path", in.App.Path, maxURLBytes),
			checkWith(field+".jq", in.Jq, jq.Check),
		)
	case kind == core.InputCommand:
		return checkShell(field+".shell", in.Shell)
	}
	return checkGit(field+".git", in.Git)
}

func checkGit(field string, git *pb.GitInput) error {
	dropEmpty(&git.Ref, &git.Secret)
	if git.Ref != nil && (len(git.GetRef()) > maxRefBytes || !gitRef.MatchString(git.GetRef())) {
		return fault.Invalid(field+".ref", "must be the name of a branch or a tag, not %.80q", git.GetRef())
	}
	if git.Secret != nil {
		if err := CheckSecretName(field+".secret", git.GetSecret()); err != nil {
			return err
		}
	}
	return checkURL(field+".url", git.Url)
}

// checkURL does not quote the URL, which may hold a password.
func checkURL(field, address string) error {
	switch u, err := url.Parse(address); {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		return fault.Invalid(field, "must be a URL that starts with https:// or http://")
	case u.User != nil:
		return fault.Invalid(field, "must not hold a user or a password, since a task is not stored encrypted: use an app, or a repository's secret")
	}
	return fault.MaxBytes(field, address, maxURLBytes)
}

func checkWith(field string, value *string, check func(string) error) error {
	if value == nil {
		return nil
	}
	if err := check(*value); err != nil {
		return fault.Invalid(field, "%.300s", err.Error())
	}
	return nil
}

func dropEmpty(fields ...**string) {
	for _, field := range fields {
		if *field != nil && **field == "" {
			*field = nil
		}
	}
}
