package schedule

import (
	"math/big"
	"regexp"
	"strings"
)

// MaxIntervalDays is the longest @every interval, about ten years.
const MaxIntervalDays = 3660

// An interval is the rule for @every: the multiples of a number of seconds
// since the Unix epoch. It ignores zones, and needs no stored starting point.
type interval int64

var intervalPart = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?([a-z]+) ?`)

var intervalUnits = map[string]int64{
	"s": 1, "sec": 1, "secs": 1, "second": 1, "seconds": 1,
	"m": minute, "min": minute, "mins": minute, "minute": minute, "minutes": minute,
	"h": hour, "hr": hour, "hrs": hour, "hour": hour, "hours": hour,
	"d": day, "day": day, "days": day,
	"w": week, "week": week, "weeks": week,
}

// parseInterval does not use time.ParseDuration, which has no days or weeks.
func parseInterval(text string) (rule, error) {
	const advice = "write a length in s, m, h, d or w, such as 45m, 1h30m or 2d"
	if text == "" {
		return nil, errorf(wholeExpression, "@every needs an interval; %s", advice)
	}
	// Exact fractions, because 1.1h is a whole number of seconds only on paper.
	total := new(big.Rat)
	for rest := text; rest != ""; {
		part := intervalPart.FindStringSubmatch(rest)
		if part == nil || intervalUnits[part[2]] == 0 {
			return nil, errorf(wholeExpression, "@every cannot read %s; %s", quote(text), advice)
		}
		amount, _ := new(big.Rat).SetString(part[1]) // The pattern admits only decimals.
		total.Add(total, amount.Mul(amount, big.NewRat(intervalUnits[part[2]], 1)))
		rest = rest[len(part[0]):]
	}
	switch {
	case total.Sign() == 0 || !total.IsInt():
		return nil, errorf(wholeExpression, "@every needs a whole number of seconds, at least one, not %s", quote(text))
	case total.Cmp(big.NewRat(MaxIntervalDays*day, 1)) > 0:
		return nil, errorf(wholeExpression, "@every takes at most %d days, not %s", MaxIntervalDays, quote(text))
	default:
		return interval(total.Num().Int64()), nil
	}
}

func (i interval) first(from, to int64) (int64, bool) {
	slot := i.roundUp(from)
	return slot, slot < to
}

func (i interval) count(from, to int64) int64 { return (i.roundUp(to) - i.roundUp(from)) / int64(i) }

func (i interval) roundUp(instant int64) int64 { return instant + floorMod(-instant, int64(i)) }

func (i interval) describe() string {
	units := []struct {
		name    string
		seconds int
	}{{"day", day}, {"hour", hour}, {"minute", minute}, {"second", 1}}
	var parts []string
	rest := int(i)
	for _, unit := range units {
		if int(i) == unit.seconds {
			return "Every " + unit.name
		}
		if rest >= unit.seconds {
			parts = append(parts, plural(rest/unit.seconds, unit.name))
			rest %= unit.seconds
		}
	}
	return "Every " + strings.Join(parts, " ")
}

func (interval) warnings(int64) []string { return nil }
