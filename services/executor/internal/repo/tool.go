package repo

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/executor/internal/tool"
)

var branchName = regexp.MustCompile(`^\w[\w./+-]{0,199}$`)

// A Proposal is a push as a person approves it. It names the commit, so that the approval covers no other.
type Proposal struct {
	Branch string `json:"branch"`
	Commit string `json:"commit"`
	Diff   string `json:"diff"`
	Input  string `json:"input"`
}

// PushTool returns git_push for the repositories of a run, by the names of their inputs.
func PushTool(inputs map[string]*Checkout) tool.Tool {
	names := strings.Join(slices.Sorted(maps.Keys(inputs)), ", ")
	return tool.Tool{
		Name: "git_push", Target: vocab.TargetGit,
		Description: "Push the commits at HEAD of a repository under inputs/ to a branch of its remote, never by force. " +
			"Commit first. This is the only way to push. The inputs are: " + names + ".",
		Schema: json.RawMessage(`{"type":"object","properties":{"input":{"type":"string"},"branch":{"type":"string"}},"required":["input","branch"]}`),
		Prepare: func(input json.RawMessage) (tool.Call, error) {
			var in struct{ Input, Branch string }
			err := tool.Decode(input, &in)
			to, there := inputs[in.Input]
			switch {
			case err != nil:
				return tool.Call{}, err
			case !there:
				return tool.Call{}, fmt.Errorf("input must be one of %s", names)
			case !branchName.MatchString(in.Branch) || strings.HasPrefix(in.Branch, "refs/") || in.Branch == "HEAD":
				return tool.Call{}, fmt.Errorf("%.100q is not a plain branch name, such as fix/totals", in.Branch)
			}
			p := Proposal{Input: in.Input, Branch: in.Branch}
			return tool.Call{
				Target: vocab.TargetGit + ":" + in.Input, Path: in.Branch, Destination: to.URL,
				Review: func(ctx context.Context) (_ string, err error) {
					p.Commit, p.Diff, err = to.Propose(ctx, p.Branch)
					return tool.Encode(p), err
				},
				Run: func(ctx context.Context) (string, error) {
					remote, err := to.Remote(ctx)
					if err == nil {
						err = to.Push(ctx, remote, p.Commit, p.Branch)
					}
					if err != nil {
						return "", err
					}
					return fmt.Sprintf("Pushed %s to the branch %s.", p.Commit, p.Branch), nil
				},
			}, nil
		},
	}
}
