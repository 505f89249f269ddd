package shortform

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"
)

const day = 24 * time.Hour

// A Length is a length of time, in whole seconds.
type Length int32

var leadingDays = regexp.MustCompile(`^(\d{1,5})([dw])(\d.*)?$`)

// UnmarshalText reads what time.ParseDuration does, and days or weeks before it, as in 1d12h or 2w.
func (s *Length) UnmarshalText(text []byte) error {
	days, rest := 0, string(text)
	if parts := leadingDays.FindStringSubmatch(rest); parts != nil {
		days, _ = strconv.Atoi(parts[1]) // The pattern admits only small numbers.
		if rest = cmp.Or(parts[3], "0"); parts[2] == "w" {
			days *= 7
		}
	}
	d, err := time.ParseDuration(rest)
	if err != nil || d < 0 || d%time.Second != 0 {
		return fmt.Errorf("%.40q is not a length in whole seconds, such as 90s, 15m, 1h30m, 3d or 2w", text)
	}
	total := int64(days)*int64(day/time.Second) + int64(d/time.Second)
	if total > math.MaxInt32 {
		return fmt.Errorf("%.40q is longer than 68 years", text)
	}
	*s = Length(total)
	return nil
}

// Duration returns the length as package time has it.
func (s Length) Duration() time.Duration { return time.Duration(s) * time.Second }

// Seconds returns an optional length as the API takes it.
func (s *Length) Seconds() *int32 { return (*int32)(s) }

// String gives the shortest form that UnmarshalText reads back.
func (s Length) String() string {
	text, rest := "", s.Duration()
	for i, unit := range []time.Duration{day, time.Hour, time.Minute, time.Second} {
		if rest >= unit {
			text += fmt.Sprintf("%d%c", rest/unit, "dhms"[i])
			rest %= unit
		}
	}
	return cmp.Or(text, "0s")
}

// Time reads a time. One with no offset is wall time in zone.
func Time(text string, zone *time.Location) (*timestamppb.Timestamp, error) {
	normal := strings.Replace(strings.ToUpper(text), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, normal, zone); err == nil && timestamppb.New(t).IsValid() {
			return timestamppb.New(t), nil
		}
	}
	return nil, fmt.Errorf("%.40q is not a time such as 2027-03-01, 2027-03-01T09:00 or 2027-03-01T09:00:00Z", text)
}
