package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
	"github.com/belfry-scheduler/belfry/services/executor"
	"github.com/belfry-scheduler/belfry/services/internal/bus"
	"github.com/belfry-scheduler/belfry/services/internal/keyring"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/text"
	"github.com/belfry-scheduler/belfry/services/internal/vault"
	"github.com/belfry-scheduler/belfry/services/up"
)

const (
	checkTimeout   = 20 * time.Second
	maxDetailBytes = 2000
	maxSkew        = 2 * time.Second
)

type doctorCommand struct {
	DatabaseURL string `help:"PostgreSQL's URL. Default: that of the 'belfry up' on this machine."`
	NATSURL     string `name:"nats-url" help:"The URL of NATS, likewise."`
	bus.Access
	vault.Key
	DataDir     string   `type:"path" help:"The data directory of that 'belfry up'."`
	Model       string   `placeholder:"VENDOR/NAME" help:"The model, which is sent one short request."`
	OtherModels []string `placeholder:"VENDOR/NAME" help:"More models."`
	JSON        bool     `help:"Print JSON."`
}

// A finding is one check's result. A warning is of something that Belfry can run without.
type finding struct {
	Check  string `json:"check"`
	Status string `json:"status"`
	Detail string `json:"detail"`
	Remedy string `json:"remedy,omitempty"`
}

func judge(check, detail string, err error, status, remedy string) finding {
	if err != nil {
		return finding{check, status, err.Error(), remedy}
	}
	return finding{Check: check, Status: "ok", Detail: detail}
}

func (c doctorCommand) Run(ctx context.Context, streams *console.IO) error {
	if c.DatabaseURL == "" || c.NATSURL == "" {
		joined := up.ReadJoinFile(c.DataDir)
		c.DatabaseURL, c.NATSURL = cmp.Or(c.DatabaseURL, joined["BELFRY_DATABASE_URL"]), cmp.Or(c.NATSURL, joined["BELFRY_NATS_URL"])
		if c.DatabaseURL == joined["BELFRY_DATABASE_URL"] {
			c.Key = cmp.Or(c.Key, keyIn(joined))
		}
	}
	var findings []finding
	for _, check := range []func(context.Context) []finding{c.checkDatabase, c.checkBus, c.checkKey, c.checkModel, checkSandbox} {
		ctx, cancel := context.WithTimeout(ctx, checkTimeout)
		findings = append(findings, check(ctx)...)
		cancel()
	}

	var failed error
	if slices.ContainsFunc(findings, func(f finding) bool { return f.Status == "failed" }) {
		failed = errors.New("a check failed")
	}
	if c.JSON {
		return errors.Join(json.NewEncoder(streams.Out).Encode(map[string]any{"checks": findings}), failed)
	}
	table := tabwriter.NewWriter(streams.Out, 0, 0, 2, ' ', 0)
	for _, f := range findings {
		fmt.Fprintf(table, "%s\t%s\t%s\n", f.Check, f.Status, console.OneLine(f.Detail))
		if f.Remedy != "" {
			fmt.Fprintf(table, "\t\t%s\n", f.Remedy)
		}
	}
	return errors.Join(table.Flush(), failed)
}

var errNoURL = errors.New("no URL is given, and no `belfry up` is running here")

func (c doctorCommand) checkDatabase(ctx context.Context) []finding {
	probe, err := postgres.Probed{}, errNoURL
	if c.DatabaseURL != "" {
		probe, err = postgres.Probe(ctx, c.DatabaseURL)
	}
	database := judge("database", "PostgreSQL "+probe.Version, err, "failed",
		"Start `belfry up`, or set --database-url to a PostgreSQL of version 15 or later, and check its host, password and database.")
	if err != nil {
		return []finding{database, {"clock", "warning", "not checked", "It is compared with the database's, so mend that first."}}
	}
	skew := fmt.Sprintf("%s from the database's", probe.Skew.Abs().Round(time.Millisecond))
	if probe.Skew.Abs() > maxSkew {
		err = errors.New(skew)
	}
	return []finding{database, judge("clock", skew, err, "failed", "Slots follow the database's clock. Run NTP on both machines: timedatectl set-ntp true.")}
}

func (c doctorCommand) checkBus(ctx context.Context) []finding {
	version, err := "", errNoURL
	if c.NATSURL != "" {
		version, err = bus.Probe(ctx, c.NATSURL, c.Access)
	}
	return []finding{judge("bus", "NATS "+version+" with JetStream", err, "failed",
		"Start `belfry up`, or set --nats-url to a NATS of version 2.11 or later that runs with --jetstream, and check its credentials and its disk.")}
}

func (c doctorCommand) checkKey(ctx context.Context) []finding {
	found := func(status, detail, remedy string) []finding { return []finding{{"key", status, detail, remedy}} }
	given, err := c.Ring()
	if err != nil {
		return found("failed", err.Error(), "Give the key that the services have.")
	}
	status, err := keyring.Status{}, keyring.ErrUnchecked
	if c.DatabaseURL != "" {
		status, err = keyring.Check(ctx, c.DatabaseURL, given)
	}
	switch {
	case errors.Is(err, postgres.ErrNotMigrated):
		return found("warning", "not checked: "+err.Error(), "Start a service, or run `belfry migrate`.")
	case errors.Is(err, keyring.ErrUnchecked):
		return found("warning", "not checked", "It is tried on the database, so mend that first.")
	case err != nil:
		return found("failed", err.Error(), "If the key is lost, `belfry key rotate --lost` starts again with a new one.")
	case len(status.Unreadable) > 0:
		return found("failed", "does not open "+text.Clip(strings.Join(status.Unreadable, ", "), maxDetailBytes), "Another key encrypted these. Remove them, and add them again.")
	case len(given) == 0:
		return found("warning", "none is set in this environment, and secrets need one", "Give every api, executor and notifier the same --secret-key-file.")
	case status.Outdated:
		return found("warning", "has been replaced by a newer one", "Give every service the new key, and run `belfry key retire`. If a rotation was cut short, run it again.")
	case status.Unretired:
		return found("warning", "an older key still works too", "Once every service has this key, run `belfry key retire`.")
	}
	return found("ok", "opens all that is encrypted: "+text.Count(status.Readable, "value"), "")
}

func (c doctorCommand) checkModel(ctx context.Context) []finding {
	if c.Model == "" && len(c.OtherModels) == 0 {
		return []finding{{"model", "warning", "none is set in this environment, and prompts need one", "Set BELFRY_MODEL to openai/NAME or anthropic/NAME, with that vendor's key."}}
	}
	err := executor.Options{Model: c.Model, OtherModels: c.OtherModels}.TryModels(ctx)
	if small, ok := errors.AsType[executor.SmallContextError](err); ok {
		return []finding{{"model", "warning", small.Error(), small.Remedy}}
	}
	return []finding{judge("model", c.Model+" answers", err, "failed", "Check the model's name, its vendor's _API_KEY and _BASE_URL, and that this machine can reach it.")}
}

func checkSandbox(context.Context) []finding {
	return []finding{judge("sandbox", "agents' commands are confined", executor.TrySandbox(), "warning",
		"Run executors on Linux 5.13 or later with landlock in its lsm= list. Until then only operators' agents get a shell, on approval.")}
}
