package postgres

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
)

const (
	defaultPageSize = 50
	maxPageSize     = 100
	maxPageBytes    = 16 << 20
)

// EndOfTime is later than any row, and so is where a list of the newest first begins.
var EndOfTime = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// A PageRequest asks for the rows before a position, newest first.
type PageRequest struct {
	// The ID breaks ties, so that paging neither loses nor repeats rows with equal times.
	At   time.Time
	ID   uuid.UUID
	size int32
}

func cursorAfter(at time.Time, id uuid.UUID) *string {
	return new(base64.RawURLEncoding.EncodeToString(append(binary.BigEndian.AppendUint64(nil, uint64(at.UnixMicro())), id[:]...)))
}

// NewPageRequest reads a request's limit and cursor. A plain time works as a cursor too.
func NewPageRequest(limit *int32, cursor string) (PageRequest, error) {
	page := PageRequest{At: EndOfTime, size: *cmp.Or(limit, new(int32(defaultPageSize)))}
	if err := fault.Between("limit", page.size, 1, maxPageSize); err != nil || cursor == "" {
		return page, err
	}
	// The + of an offset arrives as a space unless the caller escaped it.
	if at, err := time.Parse(time.RFC3339, strings.ReplaceAll(cursor, " ", "+")); err == nil {
		page.At = at
		return page, nil
	}
	if raw, err := base64.RawURLEncoding.DecodeString(cursor); err == nil && len(raw) == 8+len(page.ID) {
		page.At, page.ID = time.UnixMicro(int64(binary.BigEndian.Uint64(raw))), uuid.UUID(raw[8:])
		if page.At.Unix() >= 0 && page.At.Before(EndOfTime) {
			return page, nil
		}
	}
	return PageRequest{}, fault.Invalid("cursor", "must be a next_cursor or an RFC 3339 time")
}

// Fetch is how many rows to ask for: one more than the page tells whether another follows.
func (p PageRequest) Fetch() int32 { return p.size + 1 }

// Cut orders rows, which may come from several queries, and returns the page and the cursor of the next.
func Cut[T any](p PageRequest, rows []T, position func(T) (time.Time, uuid.UUID)) ([]T, *string) {
	slices.SortFunc(rows, func(a, b T) int {
		atA, idA := position(a)
		atB, idB := position(b)
		return cmp.Or(atB.Compare(atA), bytes.Compare(idB[:], idA[:]))
	})
	if len(rows) <= int(p.size) {
		return rows, nil
	}
	return rows[:p.size], cursorAfter(position(rows[p.size-1]))
}

// CutBySize is [Cut] for rows that can be large. It ends the page early, so that a client can always receive it.
func CutBySize[T any](p PageRequest, rows []T, position func(T) (time.Time, uuid.UUID), size func(T) int) ([]T, *string) {
	rows, next := Cut(p, rows, position)
	total := 0
	for i, row := range rows {
		if total += size(row); total > maxPageBytes && i > 0 {
			return rows[:i], cursorAfter(position(rows[i-1]))
		}
	}
	return rows, next
}

// PerOwner runs a list query once for each owner, so that each can walk its index in order.
func PerOwner[T any](who core.Caller, list func(owner uuid.UUID) ([]T, error)) ([]T, error) {
	var all []T
	for _, owner := range who.Owners() {
		rows, err := list(owner)
		if err != nil {
			return nil, err
		}
		all = append(all, rows...)
	}
	return all, nil
}
