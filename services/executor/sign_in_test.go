package executor_test

import (
	"fmt"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/mcptest"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

func TestAHostedServerIsSignedInToOnceAndRefreshedUnattended(t *testing.T) {
	t.Parallel()
	hosted := mcptest.StartHosted(t)
	sys := systest.Start(t, systest.Options{Model: func(req modeltest.Request) modeltest.Response {
		if !strings.Contains(fmt.Sprint(req), mcptest.Instructions) {
			t.Error("the model did not get the server's instructions")
		}
		return thenEcho("mcp_hosted_echo", `{"text":"far"}`)(req)
	}})
	api, id := sys.Admin.Integrations, register(t, sys.Admin, &pb.Integration{Kind: "mcp", Name: "hosted", Url: hosted.URL + "?team=7"})
	task := func() *pb.Task { return &pb.Task{Prompt: new("go"), PreApprovedMcpServerIds: []string{id}} }
	wantFailure := func(want, state string) {
		t.Helper()
		run := systest.RunOnce(t, sys.Admin, task())
		page, err := api.ListIntegrations(t.Context(), &pb.ListIntegrationsRequest{})
		if detail := run.GetErrorDetail(); err != nil || page.Items[0].SignIn != state || !strings.Contains(detail, want) || !strings.Contains(detail, "belfry mcp sign-in hosted") {
			t.Fatalf("run = %v, integrations = %v, %v", run, page, err)
		}
	}
	finish := func(query string) error {
		_, err := api.FinishIntegrationSignIn(t.Context(), &pb.FinishIntegrationSignInRequest{Query: query})
		return err
	}
	consent := func() string {
		started, err := api.StartIntegrationSignIn(t.Context(), &pb.StartIntegrationSignInRequest{Id: id, RedirectUrl: "https://belfry.example/back"})
		if err != nil {
			t.Fatal(err)
		}
		return mcptest.Consent(t, started.AuthorizationUrl)
	}
	wantFailure("Unauthorized", "")

	earlier, query := consent(), consent()
	wantRefusal(t, finish(earlier), codes.FailedPrecondition, "not the latest")
	wantRefusal(t, finish(strings.Replace(query, "iss=", "iss=x", 1)), codes.FailedPrecondition, "not from the authorization server")
	if err := finish(query); err != nil {
		t.Fatal(err)
	}
	wantRefusal(t, finish(query), codes.FailedPrecondition, "has been used")
	err := finish(consent())
	if recorded := servertest.Query[int](t, sys.DatabaseURL, "SELECT count(*) FROM changes WHERE kind = 'integration' AND verb = 'updated'"); err != nil || recorded != 2 {
		t.Errorf("of two sign-ins, the record has %d: %v", recorded, err)
	}
	if stored := servertest.Query[string](t, sys.DatabaseURL, "SELECT spec::text || encode(sealed_sign_in, 'escape') FROM integrations"); strings.Contains(stored, hosted.AccessToken()) {
		t.Error("the token is stored in the clear")
	}

	// Runs that meet the same expiry share one refresh. A second use of the refresh token would revoke the sign-in.
	for round := range 3 {
		var runs []string
		for range 3 {
			runs = append(runs, systest.RunNow(t, sys.Admin, systest.Create(t, sys.Admin, "@yearly", task()).Id))
		}
		for _, run := range runs {
			if run := systest.AwaitRun(t, sys.Admin, run); run.GetSummary() != "Got far" || hosted.Refreshes() != round {
				t.Fatalf("after %d refreshes, run = %v", hosted.Refreshes(), run)
			}
		}
		hosted.Expire()
	}
	hosted.Revoke()
	wantFailure("expired or was revoked", vocab.SignInExpired)

	if err := finish(consent()); err != nil {
		t.Fatal(err)
	}
	if _, err := api.UpdateIntegration(t.Context(), &pb.UpdateIntegrationRequest{Id: id, Integration: &pb.Integration{Url: hosted.URL}}); err != nil {
		t.Fatal(err)
	}
	wantFailure("Unauthorized", "")
}
