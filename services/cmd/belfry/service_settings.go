package main

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
	"github.com/belfry-scheduler/belfry/services/internal/datadir"
	"github.com/belfry-scheduler/belfry/services/internal/process"
)

const dataDirVariable = "BELFRY_DATA_DIR"

// otherVariables are those that `belfry up` reads and that have no flag.
var otherVariables = regexp.MustCompile(`^((OPENAI|ANTHROPIC)_(API_KEY|BASE_URL)|BELFRY_OPENAI_PROTOCOL|OTEL_\w+|(?i:(https?|no)_proxy)|SSL_CERT_(FILE|DIR)|PG[A-Z_]+|(LD_LIBRARY_)?PATH|XDG_(DATA|CACHE)_HOME)$`)

func upParser(up *upCommand) *kong.Kong {
	return kong.Must(up, kong.Name("belfry up"), kong.PostBuild(func(k *kong.Kong) error {
		process.AddVariables(k.Model.Node)
		return nil
	}))
}

// givenSettings returns flags of `belfry up` as its variables.
func givenSettings(flags []string) (datadir.Settings, error) {
	if len(flags) > 0 && flags[0] == "--" {
		flags = flags[1:]
	}
	parsed, err := kong.Trace(upParser(new(upCommand)), flags)
	if err := cmp.Or(err, parsed.Error); err != nil {
		return nil, console.BadInput("%v\nSee `belfry up --help`.", err)
	}
	settings := datadir.Settings{}
	for _, step := range parsed.Path {
		if step.Flag == nil || len(step.Flag.Envs) == 0 {
			continue
		}
		switch value := parsed.FlagValue(step.Flag).(type) {
		case []string:
			settings[step.Flag.Envs[0]] = kong.JoinEscaped(value, ',')
		default:
			settings[step.Flag.Envs[0]] = fmt.Sprint(value)
		}
	}
	return settings, nil
}

// inheritedSettings returns the variables of this process that `belfry up` would read.
func inheritedSettings() datadir.Settings {
	settings := datadir.Settings{}
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); otherVariables.MatchString(name) {
			settings[name] = strings.TrimSpace(value)
		}
	}
	for _, flag := range upParser(new(upCommand)).Model.Flags {
		for _, name := range flag.Envs {
			if value := strings.TrimSpace(os.Getenv(name)); value != "" {
				settings[name] = forAnyFolder(flag, value)
			}
		}
	}
	return settings
}

// forAnyFolder makes the paths in a flag's value absolute, since the service starts in another folder.
func forAnyFolder(flag *kong.Flag, value string) string {
	switch {
	case flag.Tag.Type != "path":
		return value
	case !flag.IsSlice():
		return kong.ExpandPath(value)
	}
	paths := kong.SplitEscaped(value, ',')
	for i, path := range paths {
		paths[i] = kong.ExpandPath(path)
	}
	return kong.JoinEscaped(paths, ',')
}

// upWith puts the settings in the environment, and returns the `belfry up` that they make, if they are valid.
func upWith(settings datadir.Settings) (*upCommand, error) {
	if err := settings.Export(); err != nil {
		return nil, err
	}
	up := new(upCommand)
	_, err := upParser(up).Parse(nil)
	return up, err
}
