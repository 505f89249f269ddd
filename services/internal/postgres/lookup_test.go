package postgres

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
)

func TestQuestionsDuringAQueryShareTheNext(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		lookup := NewLookup(func(_ context.Context, keys []int) ([]int, error) {
			<-release
			return keys, nil
		})
		answers := make([][]int, 3)
		for key := range answers {
			go func() { answers[key], _ = lookup.Ask(t.Context(), key) }()
			synctest.Wait()
		}
		close(release)
		synctest.Wait()
		if want := [][]int{{0}, {1, 2}, {1, 2}}; !slices.EqualFunc(answers, want, slices.Equal) {
			t.Errorf("got %v, want %v", answers, want)
		}
	})
}

func TestAQueryThatNobodyWaitsForHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		lookup := NewLookup(func(ctx context.Context, keys []string) (string, error) {
			if keys[0] == "stalls" {
				<-ctx.Done()
			}
			return keys[0], ctx.Err()
		})
		ctx, cancel := context.WithCancel(t.Context())
		for range 2 {
			go func() {
				if _, err := lookup.Ask(ctx, "stalls"); !errors.Is(err, context.Canceled) {
					t.Errorf("got %v", err)
				}
			}()
			synctest.Wait()
		}
		cancel()
		synctest.Wait()
		if answer, err := lookup.Ask(t.Context(), "fine"); answer != "fine" || err != nil {
			t.Errorf("got %q, %v", answer, err)
		}
	})
}

func TestAQueryThatHangsHoldsUpOnlyThoseWhoAskedIt(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		lookup := NewLookup(func(ctx context.Context, keys []string) (string, error) {
			if keys[0] == "hangs" {
				<-ctx.Done()
			}
			return keys[0], ctx.Err()
		})
		go func() { _, _ = lookup.Ask(t.Context(), "hangs") }()
		synctest.Wait()
		ctx, cancel := context.WithTimeout(t.Context(), 2*lookupStall)
		defer cancel()
		if answer, err := lookup.Ask(ctx, "fine"); answer != "fine" || err != nil {
			t.Errorf("got %q, %v", answer, err)
		}
	})
}
