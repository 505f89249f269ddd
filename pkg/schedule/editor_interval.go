package schedule

import (
	"fmt"
	"slices"
	"time"
)

const wallLayout = "2006-01-02T15:04"

func (e Editor) interval() (string, error) {
	unit := map[string]int{UnitMinutes: minute, UnitHours: hour, UnitDays: day, UnitWeeks: week}[e.Unit]
	if unit == 0 {
		return "", errorf(payloadUnit, "must be minutes, hours, days or weeks, not %s", quote(e.Unit))
	}
	if most := MaxIntervalDays * day / unit; e.Every < 1 || e.Every > most {
		return "", errorf(payloadEvery, "must be from 1 to %d for %s, not %d", most, e.Unit, e.Every)
	}
	every := fmt.Sprintf("@every %d%s", e.Every, e.Unit[:1])
	switch length := e.Every * unit; {
	case unit == day && e.Every == 1 && e.TimeOfDay != "":
		return e.atTimeOfDay("*")
	case unit >= day:
		first, err := e.firstDay()
		return every + " from " + first, err
	case !e.Start.IsZero() && length%day == 0:
		// Whole days keep their time of day, in whatever unit they come.
		return fmt.Sprintf("@every %dd from %s", length/day, e.startText()), nil
	case length > day && length%day == 0:
		e.TimeOfDay = "00:00"
		first, err := e.firstDay()
		return fmt.Sprintf("@every %dd from %s", length/day, first), err
	case !e.Start.IsZero():
		return every + " from " + e.startText(), nil
	case unit == minute && minuteField.size()%e.Every == 0:
		return fmt.Sprintf("*/%d * * * *", e.Every), nil
	case unit == hour && hourField.size()%e.Every == 0:
		return fmt.Sprintf("0 */%d * * *", e.Every), nil
	default:
		// A cron step would restart each hour or day and leave one short interval.
		return every, nil
	}
}

// firstDay returns the wall time of the first run of an interval of days or weeks.
func (e Editor) firstDay() (string, error) {
	if len(e.Weekdays) > 1 || slices.ContainsFunc(e.Weekdays, func(d int) bool { return d < weekdayField.lo || d > weekdayField.hi }) {
		return "", errorf(payloadWeekdays, "must be one day from 0 (Sunday) to 6 (Saturday) for an interval of weeks")
	}
	earliest := e.start()
	if e.Start.IsZero() {
		earliest = utc(max(0, secondAfter(e.Now))).In(e.Location)
	}
	_, offset := earliest.Zone()
	wall := earliest.Unix() + int64(offset)
	if e.TimeOfDay != "" || e.Start.IsZero() {
		t, err := e.timeOfDay()
		if err != nil {
			return "", err
		}
		wall += floorMod(t.Unix()-wall, day)
	}
	if len(e.Weekdays) == 1 {
		wall += floorMod(int64(e.Weekdays[0])-int64(utc(wall).Weekday()), 7) * day
	}
	return wallText(utc(wall)), nil
}

// start returns the first whole second that is not before Start.
func (e Editor) start() time.Time {
	return utc(secondAfter(e.Start.Add(-time.Nanosecond))).In(e.Location)
}

// startText adds the offset where the wall time alone would mean another instant, as on the second pass of a repeated hour.
func (e Editor) startText() string {
	start := e.start()
	_, offset := start.Zone()
	if m, _ := resolveMoment(start.Unix()+int64(offset), Vixie, e.Location); m.at != start.Unix() {
		return start.Format(time.RFC3339)
	}
	return wallText(start)
}

func wallText(t time.Time) string {
	if t.Second() != 0 {
		return t.Format(wallLayout + ":05")
	}
	return t.Format(wallLayout)
}
