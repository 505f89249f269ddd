package turn

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/executor/internal/proxy"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/netguard"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
)

// maxHosts bounds each of a turn's two lists, of hosts reached and of hosts refused.
const maxHosts = 200

var (
	errNotAllowed = errors.New("it is not in the task's allowed_hosts")
	errDryRun     = errors.New("this is a dry run, in which commands have no network")
)

// A Network decides where a turn's fetches and commands may go, and records where they went. It is safe for concurrent use.
type Network struct {
	turn  *Turn
	Guard netguard.Guard
	// Proxy is the sandbox's way out.
	Proxy *proxy.Proxy
	// Agent is the outside agent, whose own hosts and ports are open whatever its task allows. Set it before the agent starts.
	Agent *pb.Integration

	mu sync.Mutex
	// recorded holds the hosts that are stored, by whether they were reached.
	recorded map[bool]map[string]bool
	// untold are the refusals that the agent has not been told of.
	untold map[string]error
}

func newNetwork(ctx context.Context, t *Turn) *Network {
	n := &Network{
		turn: t, Guard: netguard.Guard{PrivateHosts: t.Store.Accounts.PrivateHosts},
		recorded: map[bool]map[string]bool{true: {}, false: {}}, untold: map[string]error{},
	}
	n.Proxy = proxy.New(ctx, n, n.Guard)
	return n
}

// Admit implements proxy.Gate.
func (n *Network) Admit(ctx context.Context, to netguard.Endpoint) error {
	rules, err := n.rules(ctx)
	if err != nil || netguard.Hosts(n.Agent.GetAllowedHosts()).Allows(to, rules.PrivateHosts) || slices.Contains(n.Agent.GetConnectPorts(), int32(to.Port)) {
		return err
	}
	if err := rules.mayReach(to); err != nil || !n.turn.Input.DryRun {
		return err
	}
	return errDryRun
}

// MayRedirect implements web.Gate.
func (n *Network) MayRedirect(ctx context.Context, to netguard.Endpoint) error {
	rules, err := n.rules(ctx)
	if err != nil {
		return err
	}
	return rules.mayReach(to)
}

// rules replaces a database error with a plain one, since a command may be shown it.
func (n *Network) rules(ctx context.Context) (Rules, error) {
	rules, err := n.turn.Rules(ctx)
	if err != nil {
		return rules, errors.New("the run is being stopped, or its rules cannot be read")
	}
	return rules, nil
}

// mayReach returns why a host is closed to whatever cannot wait for an approval, or nil.
func (r Rules) mayReach(to netguard.Endpoint) error {
	target := policy.WebTarget(to)
	listed := r.queued.AllowedHosts.Allows(to, r.PrivateHosts) && r.now.AllowedHosts.Allows(to, r.PrivateHosts)
	switch rule, _ := r.Decide(target, to.Address()); {
	case rule == vocab.Always:
		return nil
	case rule == vocab.Ask && !listed:
		return errNotAllowed
	default:
		return fmt.Errorf("the policy for %s is %s", target, rule)
	}
}

// Reached lists a host on the run.
func (n *Network) Reached(to netguard.Endpoint) { n.record(to.String(), true) }

// Refused lists a host on the run, and keeps the reason for Refusals.
func (n *Network) Refused(to netguard.Endpoint, why error) {
	if errors.Is(why, netguard.ErrPrivate) {
		why = fmt.Errorf("its address is private, and %s is not in the setting private_hosts", to.Address())
	}
	n.mu.Lock()
	if len(n.untold) < maxHosts {
		n.untold[to.String()] = why
	}
	n.mu.Unlock()
	if first := n.record(to.String(), false); first && errors.Is(why, errDryRun) {
		// If this write fails, the next event repeats it, and reports any error.
		_ = n.turn.Withhold(core.ApprovalRequest{Tool: vocab.ToolShell, Target: "network:" + to.String()})
	}
}

// record stores a host at once, so that the list is right however the run ends. It reports whether the host is new to the turn.
func (n *Network) record(host string, reached bool) (first bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	list := n.recorded[reached]
	if first = !list[host] && len(list) < maxHosts; first {
		list[host] = n.turn.Store.Sessions.RecordHost(n.turn.ctx, n.turn.Session, host, reached) == nil
	}
	return first
}

// Refusals returns a line for each host that was refused since the last call. Few programs print the proxy's own reason.
func (n *Network) Refusals() string {
	n.mu.Lock()
	untold := n.untold
	n.untold = map[string]error{}
	n.mu.Unlock()
	var lines strings.Builder
	for _, host := range slices.Sorted(maps.Keys(untold)) {
		fmt.Fprintf(&lines, "Belfry refused the connection to %s, because %v.\n", host, untold[host])
	}
	return lines.String()
}
