package store

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/services/internal/fault"
)

const (
	defaultPageSize = 50
	maxPageSize     = 100
	maxPageBytes    = 16 << 20
)

var endOfTime = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// A position orders rows. The ID breaks ties, so that paging neither loses nor repeats rows with equal times.
type position struct {
	at time.Time
	id uuid.UUID
}

func (p position) cursor() string {
	return base64.RawURLEncoding.EncodeToString(append(binary.BigEndian.AppendUint64(nil, uint64(p.at.UnixMicro())), p.id[:]...))
}

// A Page asks for the rows before a position, newest first.
type Page struct {
	position
	size int32
}

// NewPage reads a request's limit and cursor. A plain time works as a cursor too.
func NewPage(limit *int32, cursor string) (Page, error) {
	page := Page{position: position{at: endOfTime}, size: *cmp.Or(limit, new(int32(defaultPageSize)))}
	if err := fault.Between("limit", page.size, 1, maxPageSize); err != nil || cursor == "" {
		return page, err
	}
	// The + of an offset arrives as a space unless the caller escaped it.
	if at, err := time.Parse(time.RFC3339, strings.ReplaceAll(cursor, " ", "+")); err == nil {
		page.at = at
		return page, nil
	}
	if raw, err := base64.RawURLEncoding.DecodeString(cursor); err == nil && len(raw) == 8+len(page.id) {
		page.at, page.id = time.UnixMicro(int64(binary.BigEndian.Uint64(raw))), uuid.UUID(raw[8:])
		if page.at.Unix() >= 0 && page.at.Before(endOfTime) {
			return page, nil
		}
	}
	return Page{}, fault.Invalid("cursor", "must be a next_cursor or an RFC 3339 time")
}

// fetch is how many rows to ask for: one more than the page tells whether another follows.
func (p Page) fetch() int32 { return p.size + 1 }

// cut orders rows, which may come from several queries, and returns the page and the cursor of the next.
func cut[T any](p Page, rows []T, place func(T) position) ([]T, *string) {
	slices.SortFunc(rows, func(a, b T) int {
		older, newer := place(a), place(b)
		return cmp.Or(newer.at.Compare(older.at), bytes.Compare(newer.id[:], older.id[:]))
	})
	if len(rows) <= int(p.size) {
		return rows, nil
	}
	return rows[:p.size], new(place(rows[p.size-1]).cursor())
}

// cutBySize is cut for rows that can be large. It ends the page early, so that a client can always receive it.
func cutBySize[T any](p Page, rows []T, place func(T) position, size func(T) int) ([]T, *string) {
	rows, next := cut(p, rows, place)
	total := 0
	for i, row := range rows {
		if total += size(row); total > maxPageBytes && i > 0 {
			return rows[:i], new(place(rows[i-1]).cursor())
		}
	}
	return rows, next
}

// perOwner runs a list query once for each owner, so that each can walk its index in order.
func perOwner[T any](who Caller, list func(owner uuid.UUID) ([]T, error)) ([]T, error) {
	var all []T
	for _, owner := range who.owners() {
		rows, err := list(owner)
		if err != nil {
			return nil, err
		}
		all = append(all, rows...)
	}
	return all, nil
}
