package store_test

import (
	"slices"
	"testing"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/internal/store"
)

func TestRunsThatTrickleInBecomeACrowdAndAreRetriedAsOne(t *testing.T) {
	t.Parallel()
	f := newField(t, 0)
	var offers []store.Offer
	for range 52 {
		f.add(&pb.Task{Retry: &pb.Retry{MaxAttempts: 2}})
		offers = append(offers, f.dispatch()...)
	}
	if first := slices.IndexFunc(offers, func(offer store.Offer) bool { return offer.Crowded }); first != 50 {
		t.Fatalf("the crowd begins at run %d", first)
	}

	failure := store.Failure(vocab.ClassStuck, "gone")
	must(0, f.FinishRuns(t.Context(), []store.Ending{{Ticket: offers[0].Ticket, Outcome: failure}, {Ticket: offers[51].Ticket, Outcome: failure}}))
	if retries := servertest.Query[[]bool](t, f.database, "SELECT array(SELECT crowded FROM runs WHERE attempt = 2 ORDER BY task_id)"); !slices.Equal(retries, []bool{false, true}) {
		t.Errorf("the retries are crowded: %v", retries)
	}
}

func TestRetriesThatWaitOutTheirBackoffAreNoCrowd(t *testing.T) {
	t.Parallel()
	f := newField(t, 0)
	for range 60 {
		f.add(&pb.Task{Retry: &pb.Retry{MaxAttempts: 2, BackoffSeconds: 3000}})
	}
	var endings []store.Ending
	for _, offer := range f.dispatch() {
		endings = append(endings, store.Ending{Ticket: offer.Ticket, Outcome: store.Failure(vocab.ClassStuck, "gone")})
	}
	must(0, f.FinishRuns(t.Context(), endings))
	if retries := servertest.Query[int](t, f.database, "SELECT count(*) FROM runs WHERE attempt = 2"); retries != 60 {
		t.Fatalf("%d retries wait", retries)
	}

	f.add(&pb.Task{})
	if offers := f.dispatch(); len(offers) != 1 || offers[0].Crowded {
		t.Errorf("want one run, outside any crowd: %v", offers)
	}
}
