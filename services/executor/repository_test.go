package executor_test

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"testing"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/gittest"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

func TestAFixIsPushedAfterItsDiffIsApproved(t *testing.T) {
	t.Parallel()
	const token = "token-51d0c8"
	// The clone is larger than all that a session keeps.
	large := make([]byte, 22<<20)
	_, _ = rand.Read(large)
	server := gittest.Serve(t, token, map[string]string{"price": "tea 3\n", "AGENTS.md": "Prices are in euros.", "large": string(large)})
	sys := systest.Start(t, systest.Options{Model: func(req modeltest.Request) modeltest.Response {
		if seen := fmt.Sprint(req.System, req.Messages); strings.Contains(seen, token) || !strings.Contains(seen, "Prices are in euros.") {
			t.Errorf("the model was sent %s", seen)
		}
		if req.LastText() == "Is the draft there?" {
			return calls("shell", `{"command":"cd inputs/shop && cat notes && git log -1"}`)
		}
		return thenEcho(
			"edit_file", `{"path":"inputs/shop/price","old":"3","new":"4"}`,
			"shell", `{"command":"cd inputs/shop && git commit -qam 'Raise the price' && echo draft >notes && env && cat .git/config"}`,
			"git_push", `{"input":"shop","branch":"fix/price"}`,
			"read_file", `{"path":"inputs/shop/notes"}`,
		)(req)
	}})
	setPrivateHosts(t, sys, server.Host)
	user, _ := sys.User(t, "user")
	if _, err := user.Secrets.SetSecret(t.Context(), &pb.SetSecretRequest{Name: "git", Value: token}); err != nil {
		t.Fatal(err)
	}
	approval := startAsking(t, user, &pb.Task{Prompt: new("go"), Inputs: []*pb.Input{{Name: "shop", Git: &pb.GitInput{Url: server.URL, Secret: new("git")}}}})
	shown := approval.Input.AsMap()
	if approval.Target != "git:shop" || approval.Subject != "fix/price" || !strings.Contains(fmt.Sprint(shown["diff"]), "-tea 3\n+tea 4") || server.Git("branch", "--list", "fix/*") != "" {
		t.Fatalf("approval = %v", approval)
	}

	server.Commit(map[string]string{"later": "Main moves on during the wait."})
	approveOnce(t, user, approval)
	run := systest.AwaitRun(t, user, approval.RunId, vocab.Succeeded, vocab.Failed)
	wantText(t, run, "to the branch fix/price.|draft")
	followUp := systest.AwaitRun(t, user, sendMessage(t, user, run.GetSessionId(), "Is the draft there?"), vocab.Succeeded, vocab.Failed)
	if results := ofType(systest.Messages(t, user, run.GetSessionId()), vocab.MessageToolResult); !strings.Contains(results[len(results)-1].Content, "Raise the price") {
		t.Errorf("the follow-up %v found %v", followUp, results[len(results)-1])
	}
	if pushed := server.Git("rev-parse", "fix/price"); pushed != shown["commit"] || strings.Contains(run.Result.GetText(), "Not saved") {
		t.Errorf("pushed %s after approving %v: %v", pushed, shown["commit"], run)
	}
}

func TestADryRunWithholdsThePushAndTheCommandsNetwork(t *testing.T) {
	t.Parallel()
	server, page := gittest.Serve(t, "", map[string]string{"price": "tea 3\n"}), startWebHost(t, "hello")
	sys := systest.Start(t, systest.Options{Model: asPrompted})
	setPrivateHosts(t, sys, server.Host, page.host)
	task := systest.Create(t, sys.Admin, systest.Distant, &pb.Task{
		AllowedHosts: []string{page.host}, Inputs: []*pb.Input{{Name: "shop", Git: &pb.GitInput{Url: server.URL}}},
		Prompt: new(line("web_fetch", "url", page.url) + line("shell", "command", "curl -s -d x "+page.url+"; git -C inputs/shop commit --allow-empty -m Try") +
			`git_push {"input":"shop","branch":"try"}`),
	})
	run := systest.AwaitRun(t, sys.Admin, startDry(t, sys, task.Id), vocab.Succeeded)
	if got := withheld(run); !slices.Equal(got, []string{"network:" + page.host, "git:shop"}) {
		t.Errorf("withheld %v", got)
	}
	if page.requests.Load() != 1 || server.Git("branch", "--list", "try") != "" {
		t.Errorf("the dry run pushed, or made %d requests", page.requests.Load())
	}
	wantText(t, systest.RunOnce(t, sys.Admin, prompt(line("search", "query", "hello"))), "No past result")
}
