//go:build linux

package e2e

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

// A payer is a model that reads the last bill from memory, notes a new one there, pays that, and reports both.
type payer struct{ bills atomic.Int64 }

var billName = regexp.MustCompile(`bill-\d+`)

func (p *payer) answer(req modeltest.Request) modeltest.Response {
	switch req.Step() {
	case 0:
		return modeltest.Response{Calls: []modeltest.Call{{Name: "read_file", Input: `{"path":"memory/last"}`}}}
	case 1:
		bill := fmt.Sprint("bill-", p.bills.Add(1))
		return modeltest.Response{Calls: []modeltest.Call{
			{Name: "write_file", Input: fmt.Sprintf(`{"path":"memory/last","content":%q}`, bill)},
			{Name: "app_bank", Input: fmt.Sprintf(`{"method":"POST","path":"/%s"}`, bill)},
		}}
	}
	results := req.ToolResults()
	outcome, paid := vocab.OutcomeDone, billName.FindString(results[2])
	if paid == "" || strings.Contains(results[1], "no space") {
		outcome = vocab.OutcomeBlocked
	}
	report := fmt.Sprintf(`{"outcome":%q,"summary":"%s then %s"}`, outcome, cmp.Or(billName.FindString(results[0]), "nothing"), paid)
	return modeltest.Response{Calls: []modeltest.Call{{Name: "finish", Input: report}}}
}

// addAgent runs the payer, whose owner approves two bills in three.
func (c *chaos) addAgent() (check func()) {
	var mu sync.Mutex
	approved, paid := map[string]bool{}, map[string]int{}
	bank := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		bill := billName.FindString(r.URL.Path)
		if paid[bill]++; paid[bill] > 1 || !approved[bill] {
			c.t.Errorf("payment %d of %s, whose approval is %t", paid[bill], bill, approved[bill])
		}
		fmt.Fprint(w, bill)
	}))
	c.t.Cleanup(bank.Close)
	must(c.Integrations.CreateIntegration(c.t.Context(), &pb.CreateIntegrationRequest{
		Integration: &pb.Integration{Kind: vocab.IntegrationApp, Name: "bank", Url: bank.URL, Credential: "key-of-the-bank"},
	}))
	task := c.create(everyOtherSecond, &pb.Task{Name: "payer", Prompt: new("Pay the next bill.")})

	// The owner goes on deciding after the others have stopped meddling, or the last run would never end.
	var owner sync.WaitGroup
	c.t.Cleanup(owner.Wait)
	owner.Go(func() {
		repeat(c.t.Context(), 700*time.Millisecond, func(int) {
			waiting, _ := c.Approvals.ListApprovals(c.t.Context(), &pb.ListApprovalsRequest{})
			for _, approval := range waiting.GetItems() {
				bill, decision := billName.FindString(approval.Input.String()), vocab.Approved
				if strings.ContainsAny(bill[len(bill)-1:], "369") {
					decision = vocab.Rejected
				}
				mu.Lock()
				approved[bill] = decision == vocab.Approved
				mu.Unlock()
				_, _ = c.Approvals.DecideApproval(c.t.Context(), &pb.DecideApprovalRequest{Id: approval.Id, Decision: decision})
			}
		})
	})
	return func() {
		c.wantNone("these runs asked again", "SELECT run_id FROM approvals GROUP BY run_id HAVING count(*) > 1")
		runs := systest.Runs(c.t, c.Client, task.Id, systest.Is(vocab.Succeeded))
		c.wantSome("paid bills", len(runs))
		mu.Lock()
		defer mu.Unlock()
		last := ""
		for _, run := range runs {
			remembered, bill, _ := strings.Cut(run.GetSummary(), " then ")
			if paid[bill] != 1 {
				c.t.Errorf("green, but paid %d times: %v", paid[bill], run)
			}
			if last != "" && remembered != last {
				c.t.Errorf("the last success left %s in memory, but the next found otherwise: %v", last, run)
			}
			if run.StartedAt.AsTime().After(c.upgraded) {
				last = bill
			}
		}
	}
}
