package executor

import (
	"cmp"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/plugin"
	"github.com/belfry-scheduler/belfry/services/executor/internal/web"
	"github.com/belfry-scheduler/belfry/services/internal/bus"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
	"github.com/belfry-scheduler/belfry/services/internal/vault"
)

// Options are the executor's own settings.
type Options struct {
	AckWait      time.Duration `default:"30s" help:"How long an executor may be silent before its runs fail as stuck. Give all executors the same."`
	Slots        int32         `default:"64"  help:"How many runs an executor works on at once."`
	DrainTimeout time.Duration `default:"5m"  help:"How long runs under way get to finish at shutdown."`
	KillGrace    time.Duration `default:"10s" help:"How long a command gets between SIGTERM and SIGKILL."`
	NodeID       string        `help:"The executor's name. The newest process with a name takes it over. The default comes from the host's name."`
	WorkspaceDir string        `type:"path" help:"Where runs get their folders."`
	WorkspaceMiB int32         `name:"workspace-mib" default:"2048" help:"The most that one run of an agent may keep on disk, in MiB."`
	Model        string        `placeholder:"VENDOR/NAME" help:"The model that runs prompts: openai/NAME or anthropic/NAME."`
	OtherModels  []string      `placeholder:"VENDOR/NAME" help:"More models, for tasks that ask for one by name."`
	Search       string        `placeholder:"ENGINE" help:"The engine behind web_search: searxng, brave or tavily."`
	SearchURL    string        `placeholder:"URL" help:"The search server. Only searxng needs it."`
	SearchKey    string        `placeholder:"KEY" help:"The search server's key. Give it as BELFRY_SEARCH_KEY, since other users can see flags."`
	PrivatePaths []string      `type:"path" placeholder:"PATH" help:"Files and folders under the system's own that agents must not read."`
	NoSandbox    bool          `help:"Act as on a machine that has no sandbox."`
	Skip         []string      `enum:"prompt,shell,wasm" placeholder:"KIND" help:"Kinds of work to leave to other executors: prompt, shell or wasm."`
}

// Validate names the setting that is out of range.
func (o Options) Validate() error {
	return fault.First(
		fault.Duration("--ack-wait", o.AckWait, time.Second, time.Hour),
		fault.Between("--slots", o.Slots, 1, 100_000),
		fault.Duration("--drain-timeout", o.DrainTimeout, 0, 7*24*time.Hour),
		fault.Duration("--kill-grace", o.KillGrace, 0, time.Hour),
		fault.Between("--workspace-mib", o.WorkspaceMiB, 0, 10<<20),
		fault.MaxBytes("--node-id", o.NodeID, fault.MaxNameLength),
		o.search().Check(),
	)
}

func (o Options) search() web.Search {
	return web.Search{Engine: o.Search, URL: o.SearchURL, Key: o.SearchKey}
}

// Config is all that an executor needs.
type Config struct {
	DatabaseURL string `required:"" help:"PostgreSQL's URL."`
	NATSURL     string `name:"nats-url" required:"" help:"The URL of NATS, with JetStream."`
	GRPC        string `default:"127.0.0.1:9092" help:"Where to serve gRPC."`
	Options     `embed:""`
	bus.Access  `embed:""`
	Serving     rpc.Options `embed:""`
	vault.Key   `embed:""`

	// Plugins are built into this executor. Runs of their handlers go only to executors that have them.
	Plugins []plugin.Plugin `kong:"-"`
	Log     *slog.Logger    `kong:"-"`
	// Getenv finds the model vendors' addresses and keys. It defaults to os.Getenv.
	Getenv func(string) string `kong:"-"`
	// Started, if set, is called with the bound address once the service is at work.
	Started func(grpcAddr string) `kong:"-"`
}

func (o Options) serves(kind string) bool { return !slices.Contains(o.Skip, kind) }

// nodeID defaults to a name that no other live process has, and that a restart keeps.
func (o Options) nodeID(grpcAddr string) string {
	host, _ := os.Hostname()
	_, port, _ := net.SplitHostPort(grpcAddr)
	return cmp.Or(o.NodeID, host+"-"+port)
}

func (o Options) workspaceDir() (string, error) {
	if o.WorkspaceDir != "" {
		return filepath.Abs(o.WorkspaceDir)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fault.Invalid("--workspace-dir", "is needed, because %v", err)
	}
	return filepath.Join(cache, "belfry", "workspaces"), nil
}
