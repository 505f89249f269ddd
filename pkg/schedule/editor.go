package schedule

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// The values of [Editor.Mode].
const (
	ModeInterval    = "interval"
	ModeDailyWeekly = "daily_weekly"
	ModeAdvanced    = "advanced"
)

// The values of [Editor.Unit].
const (
	UnitMinutes = "minutes"
	UnitHours   = "hours"
	UnitDays    = "days"
)

// The API's names for an Editor's fields.
const (
	payloadUnit      = "editor_payload.unit"
	payloadEvery     = "editor_payload.every"
	payloadTimeOfDay = "editor_payload.time_of_day"
	payloadWeekdays  = "editor_payload.weekdays"
	payloadCron      = "editor_payload.cron"
)

// An Editor is a schedule as it is filled in on a form.
type Editor struct {
	// Mode is [ModeInterval], [ModeDailyWeekly] or [ModeAdvanced], in any letter case.
	Mode string
	// Unit is [UnitMinutes], [UnitHours] or [UnitDays], for an interval.
	Unit string
	// Every is the number of units in an interval.
	Every int
	// TimeOfDay is H:MM or HH:MM, for daily_weekly and for an interval of days.
	TimeOfDay string
	// Weekdays are from 0 (Sunday) to 6, for daily_weekly. None means every day.
	Weekdays []int
	// Cron is the expression, for advanced.
	Cron string
}

// Compile returns the expression that the form stands for, and the dialect to
// read it in unless the user chose one. Every error is an [*Error].
//
// A field of another mode is refused, since ignoring it would give a schedule
// that the user did not ask for. The exception is a time of day beside minutes
// or hours, which forms leave behind.
//
// An advanced expression is only trimmed here. Whether it is valid depends on
// the zone and the dialect, so that is for [Parse] to say.
func (e Editor) Compile() (expression string, defaultDialect Dialect, err error) {
	e.Mode = strings.ToLower(strings.TrimSpace(e.Mode))
	e.Unit = strings.ToLower(strings.TrimSpace(e.Unit))
	e.TimeOfDay = strings.TrimSpace(e.TimeOfDay)
	e.Cron = strings.TrimSpace(e.Cron)

	defaultDialect = Standard
	switch e.Mode {
	case ModeInterval:
		expression, err = e.interval()
		if e.Unit != UnitDays {
			// Only this dialect keeps the rhythm through a repeated hour.
			defaultDialect = Vixie
		}
	case ModeDailyWeekly:
		expression, err = e.dailyWeekly()
	case ModeAdvanced:
		if expression = e.Cron; expression == "" {
			err = errorf(payloadCron, "is required in advanced mode")
		}
	default:
		err = errorf("editor_mode", "must be interval, daily_weekly or advanced, not %s", quote(e.Mode))
	}
	if err == nil {
		err = e.checkForeignFields()
	}
	if err != nil {
		return "", "", err
	}
	return expression, defaultDialect, nil
}

func (e Editor) checkForeignFields() error {
	var foreign string
	switch {
	case e.Unit != "" && e.Mode != ModeInterval:
		foreign = payloadUnit
	case e.Every != 0 && e.Mode != ModeInterval:
		foreign = payloadEvery
	case e.TimeOfDay != "" && e.Mode == ModeAdvanced:
		foreign = payloadTimeOfDay
	case len(e.Weekdays) > 0 && e.Mode != ModeDailyWeekly:
		foreign = payloadWeekdays
	case e.Cron != "" && e.Mode != ModeAdvanced:
		foreign = payloadCron
	default:
		return nil
	}
	return errorf(foreign, "has no meaning in %s mode; remove it or change editor_mode", e.Mode)
}

func (e Editor) interval() (string, error) {
	var most int
	switch e.Unit {
	case UnitMinutes:
		most = MaxIntervalDays * day / minute
	case UnitHours:
		most = MaxIntervalDays * day / hour
	case UnitDays:
		most = longestMonth
	default:
		return "", errorf(payloadUnit, "must be minutes, hours or days, not %s", quote(e.Unit))
	}
	switch {
	case e.Every > most && e.Unit == UnitDays:
		return "", errorf(payloadEvery,
			"must be at most %d for days, which are counted within a month; use @every %dd in advanced mode", most, e.Every)
	case e.Every < 1 || e.Every > most:
		return "", errorf(payloadEvery, "must be from 1 to %d for %s, not %d", most, e.Unit, e.Every)
	case e.Unit == UnitDays:
		return e.atTimeOfDay("*/"+strconv.Itoa(e.Every), "*")
	case e.Unit == UnitMinutes && minuteField.size()%e.Every == 0:
		return fmt.Sprintf("*/%d * * * *", e.Every), nil
	case e.Unit == UnitHours && hourField.size()%e.Every == 0:
		return fmt.Sprintf("0 */%d * * *", e.Every), nil
	default:
		// A cron step would restart each hour or day and leave one short interval.
		return fmt.Sprintf("@every %d%s", e.Every, e.Unit[:1]), nil
	}
}

func (e Editor) dailyWeekly() (string, error) {
	var weekdays set
	for _, d := range e.Weekdays {
		if d < weekdayField.lo || d > weekdayField.hi {
			return "", errorf(payloadWeekdays, "must be from 0 (Sunday) to 6 (Saturday), not %d", d)
		}
		weekdays |= 1 << d
	}
	if weekdays == 0 {
		return e.atTimeOfDay("*", "*")
	}
	var numbers []string
	for _, d := range weekdays.values() {
		numbers = append(numbers, strconv.Itoa(d))
	}
	return e.atTimeOfDay("*", strings.Join(numbers, ","))
}

func (e Editor) atTimeOfDay(monthDays, weekdays string) (string, error) {
	if e.TimeOfDay == "" {
		return "", errorf(payloadTimeOfDay, "is required; write a time such as 09:00")
	}
	t, err := time.Parse("15:04", e.TimeOfDay)
	if err != nil {
		return "", errorf(payloadTimeOfDay, "must be H:MM or HH:MM from 00:00 to 23:59, not %s", quote(e.TimeOfDay))
	}
	return fmt.Sprintf("%d %d %s * %s", t.Minute(), t.Hour(), monthDays, weekdays), nil
}
