package schedule

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The values of [Editor.Mode].
const (
	ModeInterval    = "interval"
	ModeDailyWeekly = "daily_weekly"
	ModeAdvanced    = "advanced"
	ModeManual      = "manual"
)

// The values of [Editor.Unit].
const (
	UnitMinutes = "minutes"
	UnitHours   = "hours"
	UnitDays    = "days"
	UnitWeeks   = "weeks"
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
	// Mode is [ModeInterval], [ModeDailyWeekly], [ModeAdvanced] or [ModeManual], in any letter case.
	Mode string
	// Unit is [UnitMinutes], [UnitHours], [UnitDays] or [UnitWeeks], for an interval.
	Unit string
	// Every is the number of units in an interval.
	Every int
	// TimeOfDay is H:MM or HH:MM, for daily_weekly and for an interval of days or weeks.
	TimeOfDay string
	// Weekdays are from 0 (Sunday) to 6, for daily_weekly. None means every day.
	// An interval of weeks may name one.
	Weekdays []int
	// Cron is the expression, for advanced.
	Cron string

	// Start, if it is set, is what an interval counts from. Without it, an
	// interval of several days or of weeks counts from its first time after Now.
	Start, Now time.Time
	// Location is the schedule's zone. Nil means UTC.
	Location *time.Location
}

// Compile returns the expression that the form stands for, and the dialect to
// read it in unless the user chose one. Every error is an [*Error].
//
// A field of another mode is refused, since ignoring it would give a schedule
// that the user did not ask for. The exception is a time of day beside minutes
// or hours, which forms leave behind.
//
// An advanced expression is only trimmed here, and an @every given its Start. Whether it is valid depends on
// the zone and the dialect, so that is for [Parse] to say.
func (e Editor) Compile() (expression string, defaultDialect Dialect, err error) {
	e.Mode = strings.ToLower(strings.TrimSpace(e.Mode))
	e.Unit = strings.ToLower(strings.TrimSpace(e.Unit))
	e.TimeOfDay = strings.TrimSpace(e.TimeOfDay)
	e.Cron = strings.TrimSpace(e.Cron)

	e.Location = cmp.Or(e.Location, time.UTC)

	switch e.Mode {
	case ModeManual:
		expression = Manual
	case ModeInterval:
		expression, err = e.interval()
	case ModeDailyWeekly:
		expression, err = e.dailyWeekly()
	case ModeAdvanced:
		if expression = e.Cron; expression == "" {
			err = errorf(payloadCron, "is required in advanced mode")
		} else if words := strings.Fields(strings.ToLower(e.Cron)); words[0] == "@every" && !slices.Contains(words, "from") && !e.Start.IsZero() {
			expression += " from " + e.startText()
		}
	default:
		err = errorf("editor_mode", "must be interval, daily_weekly, advanced or manual, not %s", quote(e.Mode))
	}
	if err == nil {
		err = e.checkForeignFields()
	}
	if err != nil {
		return "", "", err
	}
	return expression, DefaultDialect(expression), nil
}

func (e Editor) checkForeignFields() error {
	var foreign string
	switch {
	case e.Unit != "" && e.Mode != ModeInterval:
		foreign = payloadUnit
	case e.Every != 0 && e.Mode != ModeInterval:
		foreign = payloadEvery
	case e.TimeOfDay != "" && (e.Mode == ModeAdvanced || e.Mode == ModeManual):
		foreign = payloadTimeOfDay
	case len(e.Weekdays) > 0 && e.Mode != ModeDailyWeekly && e.Unit != UnitWeeks:
		foreign = payloadWeekdays
	case e.Cron != "" && e.Mode != ModeAdvanced:
		foreign = payloadCron
	default:
		return nil
	}
	return errorf(foreign, "has no meaning in %s mode; remove it or change editor_mode", e.Mode)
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
		return e.atTimeOfDay("*")
	}
	var numbers []string
	for _, d := range weekdays.values() {
		numbers = append(numbers, strconv.Itoa(d))
	}
	return e.atTimeOfDay(strings.Join(numbers, ","))
}

func (e Editor) atTimeOfDay(weekdays string) (string, error) {
	t, err := e.timeOfDay()
	return fmt.Sprintf("%d %d * * %s", t.Minute(), t.Hour(), weekdays), err
}

func (e Editor) timeOfDay() (time.Time, error) {
	if e.TimeOfDay == "" {
		return time.Time{}, errorf(payloadTimeOfDay, "is required; write a time such as 09:00")
	}
	t, err := time.Parse("15:04", e.TimeOfDay)
	if err != nil {
		return t, errorf(payloadTimeOfDay, "must be H:MM or HH:MM from 00:00 to 23:59, not %s", quote(e.TimeOfDay))
	}
	return t, nil
}
