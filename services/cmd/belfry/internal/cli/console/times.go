package console

import (
	"fmt"
	"os"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/belfry-scheduler/belfry/pkg/schedule"
	"github.com/belfry-scheduler/belfry/services/internal/shortform"
)

// A Length is a flag's length of time, in whole seconds.
type Length = shortform.Length

// Since is a flag's start of a list: a time on this machine's clock, or a length back from now.
type Since struct{ Time *timestamppb.Timestamp }

// UnmarshalText is for kong.
func (s *Since) UnmarshalText(text []byte) (err error) {
	var back Length
	if back.UnmarshalText(text) == nil {
		s.Time = timestamppb.New(time.Now().Add(-back.Duration()))
	} else if s.Time, err = shortform.Time(string(text), time.Local); err != nil {
		return fmt.Errorf("%w, or a length such as 24h or 7d", err)
	}
	return nil
}

// ParseTime reads a flag's time. One with no offset is wall time in zone.
func ParseTime(flag, text string, zone *time.Location) (*timestamppb.Timestamp, error) {
	stamp, err := shortform.Time(text, zone)
	if err != nil {
		return nil, BadInput("%s: %v", flag, err)
	}
	return stamp, nil
}

// LocalTime shows an instant on this machine's clock, or nothing if it is unset.
func LocalTime(stamp *timestamppb.Timestamp) string {
	if stamp == nil {
		return ""
	}
	return stamp.AsTime().Local().Format("2006-01-02 15:04:05 MST")
}

// MachineZone returns this machine's IANA zone, which package time does not
// tell, or "" if the machine does not name one.
func MachineZone() string {
	name, set := os.LookupEnv("TZ")
	if !set {
		name = "/etc/localtime"
	}
	return zoneName(name)
}

// zoneName reads a value of TZ: a zone's name, its file, or a link to its file.
func zoneName(tz string) string {
	name := strings.TrimPrefix(tz, ":")
	if strings.HasPrefix(name, "/") && !strings.Contains(name, "zoneinfo/") {
		name, _ = os.Readlink(name)
	}
	if _, zone, isPath := strings.Cut(name, "zoneinfo/"); isPath {
		name = zone
	}
	if _, err := schedule.LoadZone(name); err != nil {
		return ""
	}
	return name
}
