package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
)

type nodeCommands struct {
	Connection

	List nodeList `cmd:"" help:"List the live executors, with their load and what they can run."`
}

type nodeList struct{}

func (*nodeList) Run(ctx context.Context, r *remote) error {
	nodes, err := r.Admin.ListNodes(ctx, &pb.ListNodesRequest{})
	if err != nil {
		return err
	}
	t := table[*pb.Node]{
		header: []string{"ID", "ROLE", "BUSY", "JOINED", "RUNS"},
		row: func(node *pb.Node) []string {
			var role string
			if node.Primary {
				role = "primary"
			} else if node.Draining {
				role = "draining"
			}
			return []string{
				node.Id, role, fmt.Sprintf("%d/%d", node.ActiveRuns, node.Slots), localTime(node.JoinedAt),
				strings.Join(slices.Concat(node.Kinds, node.Handlers), ", "),
			}
		},
		empty: "No executor is alive, so nothing can run. Start one with `belfry executor`.",
	}
	return r.print(nodes, func(p *page) { t.render(p, nodes.Items) })
}
