package postgres

import (
	"testing"
	"time"

	"github.com/google/uuid"
	"google.golang.org/grpc/codes"

	"github.com/belfry-scheduler/belfry/services/internal/fault"
)

func FuzzNewPage(f *testing.F) {
	f.Add(int32(50), "")
	f.Add(int32(0), "2026-03-08T07:00:00Z")
	f.Add(int32(1), "2026-03-08T07:00:00.5 01:00")
	f.Add(int32(100), *cursorAfter(time.Unix(1_800_000_000, 0), uuid.Max))
	f.Add(int32(100), "________________________________")
	f.Fuzz(func(t *testing.T, limit int32, cursor string) {
		page, err := NewPageRequest(&limit, cursor)
		if err != nil {
			if !fault.Is(err, codes.InvalidArgument) {
				t.Errorf("not a refusal: %v", err)
			}
			return
		}
		if page.size != limit || limit < 1 || limit > maxPageSize || page.At.Year() < -1 || page.At.Year() > 10_000 {
			t.Errorf("accepted %+v", page)
		}
		if page.ID == uuid.Nil {
			return
		}
		if again, err := NewPageRequest(&limit, *cursorAfter(page.At, page.ID)); err != nil || again.ID != page.ID || !again.At.Equal(page.At) {
			t.Errorf("%+v came back as %+v, %v", page, again, err)
		}
	})
}
