package schedule

import (
	"iter"
	"math"
	"regexp"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // Small containers have no zone files.
)

// Lengths of time, in seconds.
const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
	week   = 7 * day
	year   = 366 * day
)

const (
	maxZoneNameLength = 64

	// maxCachedZones is above the 600 or so names that exist. It matters on
	// file systems that ignore case, where each name has countless spellings.
	maxCachedZones = 2048

	// changeReach is longer than any clock change. The longest, when a country
	// crossed the date line, were a day.
	changeReach = 2 * day
)

// zoneName keeps out the other files of a zoneinfo directory, such as localtime
// and right/UTC, whose meaning would differ from one machine to the next.
var zoneName = regexp.MustCompile(`^[A-Z][\w+-]*(/[A-Z][\w+-]*)*$`)

var zones = struct {
	sync.RWMutex
	byName map[string]*time.Location
}{byName: map[string]*time.Location{}}

// LoadZone returns the zone with an IANA name, from a cache. The empty name
// means UTC. "Local" is refused, because it differs between machines. The error
// is an [*Error] for the field "timezone".
func LoadZone(name string) (*time.Location, error) {
	name = strings.TrimSpace(name)
	if name == "" || strings.EqualFold(name, "UTC") {
		return time.UTC, nil
	}
	zones.RLock()
	loc := zones.byName[name]
	zones.RUnlock()
	if loc != nil {
		return loc, nil
	}

	const advice = "use an IANA name such as Europe/Berlin or America/New_York"
	if strings.EqualFold(name, "Local") {
		return nil, errorf("timezone", "%s differs from one machine to the next; %s", quote(name), advice)
	}
	if loc = readZone(name); loc == nil {
		if meant := suggestZone(name); meant != "" {
			return nil, errorf("timezone", "%s is not a known time zone; did you mean %s?", quote(name), meant)
		}
		return nil, errorf("timezone", "%s is not a known time zone; %s", quote(name), advice)
	}
	zones.Lock()
	defer zones.Unlock()
	if len(zones.byName) < maxCachedZones {
		zones.byName[name] = loc
	}
	return loc, nil
}

// readZone returns nil for a name that is unknown.
func readZone(name string) *time.Location {
	if len(name) > maxZoneNameLength || !zoneName.MatchString(name) {
		return nil
	}
	loc, _ := time.LoadLocation(name)
	return loc
}

// suggestZone returns the zone of the city with which a name ends, however it is capitalised or spaced, or "".
func suggestZone(name string) string {
	if len(name) > maxZoneNameLength {
		return ""
	}
	words := strings.FieldsFunc(strings.ToLower(name[strings.LastIndex(name, "/")+1:]), func(r rune) bool { return r == ' ' || r == '_' })
	for i, word := range words {
		words[i] = strings.ToUpper(word[:1]) + word[1:]
	}
	for region := range strings.FieldsSeq("Africa America America/Argentina Antarctica Asia Atlantic Australia Europe Indian Pacific") {
		if zone := region + "/" + strings.Join(words, "_"); readZone(zone) != nil {
			return zone
		}
	}
	return ""
}

// A period is a stretch of instants over which a zone's offset does not change.
//
// A wall time is what a clock in the zone shows, held as the Unix seconds of the
// same reading in UTC. Within a period it is the instant plus the offset.
type period struct {
	start, end int64
	offset     int64
	// reached is the first wall time that no earlier period showed. It is below
	// wallStart after the clock went forward, and above it after it went back.
	reached int64
}

func (p period) wallStart() int64 { return p.start + p.offset }

// periods yields, in order, the periods that overlap [from, to). The first may
// start before from; the last is cut off at to.
func periods(loc *time.Location, from, to int64) iter.Seq[period] {
	return func(yield func(period) bool) {
		// Starting early reveals a change whose repeated times from lies among.
		p := period{start: from - changeReach}
		p.offset, p.end = offsetAt(loc, p.start)
		p.reached = p.wallStart()
		for {
			p.end = min(p.end, to)
			if (p.end > from && !yield(p)) || p.end == to {
				return
			}
			p.start, p.reached = p.end, max(p.reached, p.end+p.offset)
			p.offset, p.end = offsetAt(loc, p.start)
		}
	}
}

// offsetAt returns the zone's offset at an instant, and a later instant before
// which the offset does not change.
func offsetAt(loc *time.Location, instant int64) (offset, until int64) {
	t := time.Unix(instant, 0).In(loc)
	_, seconds := t.Zone()
	_, end := t.ZoneBounds()
	switch {
	case end.IsZero():
		return int64(seconds), math.MaxInt64
	case end.After(t):
		return int64(seconds), end.Unix()
	default:
		// Past a zone's table of changes, ZoneBounds takes every year to have
		// 365 days, so on the last day of a leap year its end is in the past.
		return int64(seconds), instant - floorMod(instant, day) + day
	}
}

// floorMod is a remainder that stays non-negative before 1970.
func floorMod(n, divisor int64) int64 { return (n%divisor + divisor) % divisor }
