package browser_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

func TestFromARecipeToADryRun(t *testing.T) {
	t.Parallel()
	p := signedIn(t, func(r modeltest.Request) modeltest.Response {
		if r.Step() == 0 {
			return modeltest.Response{Calls: []modeltest.Call{
				{Name: "app_shop", Input: `{"method":"POST","path":"/orders"}`}, {Name: "write_file", Input: `{"path":"outputs/prices.csv","content":"tea,4"}`},
			}}
		}
		return modeltest.Response{Calls: []modeltest.Call{{Name: "finish", Input: `{"outcome":"done","summary":"Tea costs 4.","output":{"tea":4}}`}}}
	}, 422)
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html><main>Tea: 4</main>") }))
	t.Cleanup(shop.Close)
	systest.OpenPrivateHosts(t, p.System, shop.URL)
	if _, err := p.Admin.Integrations.CreateIntegration(t.Context(), &pb.CreateIntegrationRequest{Integration: &pb.Integration{Kind: "app", Name: "shop", Url: shop.URL}}); err != nil {
		t.Fatal(err)
	}

	p.visit("/tasks/new")
	p.click(".recipes a", "Watch a page")
	p.sees(".input-row", "CSS selector")
	p.click(id("save-task"), "")
	p.sees(`[data-path="inputs"] .error`, "must be a URL")
	p.fill(`[data-input="url"]`, shop.URL)
	p.fill(`[data-input="selector"]`, "main")
	p.click(id("add-input"), "")
	p.choose(".input-row:nth-child(2) select", "app")
	p.choose(`[data-input="app.name"]`, "shop")
	p.fill(`[data-input="app.path"]`, "/stock")
	p.click("summary", "Structured output")
	p.fill(field("output_schema"), `{"required": ["tea"]}`)
	p.inspect("inputs")
	p.click(id("save-task"), "")
	p.sees("main", "one of which must change")
	p.sees("main", "/stock")
	if topics := p.tasks()[0].Notify.GetOn(); !slices.Contains(topics, "result") {
		t.Errorf("a channel that is added later would be sent only %v", topics)
	}

	p.click(id("dry-run"), "")
	p.sees(`[data-run-status="succeeded"]`, "Dry run")
	p.inspect("watcher")
	p.click(`[data-run-status="succeeded"]`, "")
	p.sees(id("withheld"), "app:shop:POST")
	p.sees(id("run-banner"), `"tea": 4`)
	p.sees(`.files a[href$="/outputs/prices.csv"]`, "prices.csv")
	p.click(id("transcript")+" summary", "Inputs")
	p.sees(id("transcript")+" details[open]", "Tea: 4")
	p.inspect("dry-run")
}
