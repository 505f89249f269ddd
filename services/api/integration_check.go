package api

import (
	"cmp"
	"math"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/catalog"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

const (
	maxIntegrationTextBytes = 10_000
	maxIntegrationListItems = 100
)

var integrationName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,31}$`)

// checkIntegration refuses what could not work, or is not for the caller to register, and fills in defaults.
func checkIntegration(who core.Caller, i *pb.Integration) error {
	if i == nil {
		return fault.Invalid("integration", "is required")
	}
	err := fault.First(
		fault.Required("kind", i.Kind, fault.MaxNameLength),
		fault.OneOf("kind", &i.Kind, "", vocab.IntegrationApp, vocab.IntegrationMCP, vocab.IntegrationAgent),
		fault.MaxBytes("description", i.Description, maxIntegrationTextBytes),
	)
	switch {
	case err != nil:
		return err
	case !integrationName.MatchString(i.Name):
		return fault.Invalid("name", "must be 1 to 32 of a-z, 0-9, _ and -, starting with a letter or digit, not %.80q", i.Name)
	case i.Kind != vocab.IntegrationAgent && (len(i.ReadPaths)+len(i.AllowedHosts)+len(i.ConnectPorts) > 0 || i.Listen || i.AuthMethod != ""):
		return fault.Invalid("", "read_paths, allowed_hosts, connect_ports, listen and auth_method are for an agent only")
	case i.Url != "" && len(i.Command)+len(i.Env) == 0 && i.Kind != vocab.IntegrationAgent:
		return checkEndpoint(i)
	case i.Url+i.Header+i.Credential == "" && len(i.Command) > 0 && i.Kind != vocab.IntegrationApp:
		if !who.Operator {
			return fault.Forbidden("only an operator may register a command, because it runs on a machine that all tenants share")
		}
		return checkCommand(i)
	}
	return fault.Invalid("", "an app needs a url, an agent needs a command, and an MCP server needs one of the two; a credential goes with a url, and env with a command")
}

func checkTeams(ids []string, teams []*pb.Team) error {
	for i, id := range ids {
		if !slices.ContainsFunc(teams, func(team *pb.Team) bool { return team.Id == id }) || slices.Contains(ids[:i], id) {
			return fault.Invalid("team_ids", "%.80q is not the ID of a team, or is given twice", id)
		}
	}
	return nil
}

func checkEndpoint(i *pb.Integration) error {
	i.Header, i.Credential = cmp.Or(i.Header, "Authorization"), strings.TrimSpace(i.Credential)
	switch u, err := url.Parse(i.Url); {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		return fault.Invalid("url", "must start with http:// or https://, and name a host")
	case u.User != nil || strings.Contains(i.Url, "#"):
		return fault.Invalid("url", "must have no user or fragment: a key belongs in credential")
	case i.Kind == vocab.IntegrationApp && strings.Contains(i.Url, "?"):
		return fault.Invalid("url", "must have no query, since an app's paths are added to it: a key belongs in credential")
	case strings.Contains(i.Url, catalog.Hidden):
		return fault.Invalid("url", "must be written out: *** only stands for a part of a URL that is unchanged")
	case !httpguts.ValidHeaderFieldName(i.Header):
		return fault.Invalid("header", "is not the name of an HTTP header")
	case !httpguts.ValidHeaderFieldValue(i.Credential):
		return fault.Invalid("credential", "must be one line, as an HTTP header is")
	}
	return fault.MaxBytes("url, header and credential together", i.Url+i.Header+i.Credential, maxIntegrationTextBytes)
}

func checkCommand(i *pb.Integration) error {
	for _, folder := range i.ReadPaths {
		if !path.IsAbs(folder) {
			return fault.Invalid("read_paths", "must be absolute, unlike %.80q", folder)
		}
	}
	for _, port := range i.ConnectPorts {
		if err := fault.Between("connect_ports", port, 1, math.MaxUint16); err != nil {
			return err
		}
	}
	return fault.First(
		fault.Required("command", i.Command[0], maxIntegrationTextBytes),
		fault.MaxBytes("command and read_paths together", strings.Join(i.Command, " ")+strings.Join(i.ReadPaths, " "), maxIntegrationTextBytes),
		fault.Between("the number of read_paths and connect_ports", int32(len(i.ReadPaths)+len(i.ConnectPorts)), 0, maxIntegrationListItems),
		fault.MaxBytes("auth_method", i.AuthMethod, fault.MaxNameLength),
		taskspec.CheckVariables("env", i.Env),
		taskspec.CheckHosts(i.AllowedHosts),
	)
}
