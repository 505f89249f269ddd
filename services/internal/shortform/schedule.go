// Package shortform reads schedules, lengths and times as people write them in flags and in task files.
package shortform

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/client"
)

// A Schedule says when a task runs. Its fields are named as the flags and the keys are.
type Schedule struct {
	Cron, Daily, Weekdays, TimeOfDay, At *string
	Every                                *Length
	Manual                               bool
}

// Editor returns the schedule as the API takes it, or the zero one if none is given. Spell gives a key, such as time_of_day, as the user wrote it.
func (s Schedule) Editor(spell func(key string) string) (client.Schedule, error) {
	const week = 7 * day
	var days []time.Weekday
	if s.Weekdays != nil {
		var err error
		if days, err = parseWeekdays(*s.Weekdays); err != nil {
			return client.Schedule{}, fmt.Errorf("%s: %w", spell("weekdays"), err)
		}
	}
	switch inWeeks := s.Every != nil && s.TimeOfDay != nil && s.Every.Duration()%week == 0; {
	case s.Weekdays != nil && s.Daily == nil && !inWeeks:
		return client.Schedule{}, fmt.Errorf("%s needs %s HH:MM, or %s in weeks with %s", spell("weekdays"), spell("daily"), spell("every"), spell("time_of_day"))
	case s.TimeOfDay != nil && (s.Every == nil || s.Every.Duration()%day != 0):
		return client.Schedule{}, fmt.Errorf("%s needs %s in whole days, such as 2d; a shorter interval counts from the task's start time", spell("time_of_day"), spell("every"))
	case s.Every != nil && *s.Every == 0:
		return client.Schedule{}, fmt.Errorf("%s must be at least 1s", spell("every"))
	case s.Manual:
		return client.Manual(), nil
	case s.Cron != nil:
		return client.Cron(*s.Cron), nil
	case s.At != nil:
		return client.Cron("@at " + *s.At), nil
	case inWeeks:
		return client.EveryWeeks(int(s.Every.Duration()/week), *s.TimeOfDay, days...), nil
	case s.TimeOfDay != nil:
		return client.EveryDays(int(s.Every.Duration()/day), *s.TimeOfDay), nil
	case s.Every != nil:
		return client.Every(s.Every.Duration()), nil
	case s.Daily != nil:
		return client.Daily(*s.Daily, days...), nil
	default:
		return client.Schedule{}, nil
	}
}

// parseWeekdays reads days and ranges of days, separated by commas. A range may wrap, as fri-mon does.
func parseWeekdays(list string) ([]time.Weekday, error) {
	var chosen [7]bool
	for item := range strings.SplitSeq(list, ",") {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, last := weekday(from), weekday(to)
		if first < 0 || last < 0 {
			return nil, fmt.Errorf("%.40q is not a day such as mon, or a range such as mon-fri", item)
		}
		for step := range (last-first+7)%7 + 1 {
			chosen[(first+step)%7] = true
		}
	}
	var days []time.Weekday
	for d, on := range chosen {
		if on {
			days = append(days, time.Weekday(d))
		}
	}
	return days, nil
}

// weekday reads a number from 0 to 6, or three or more letters of a name. It returns -1 for anything else.
func weekday(text string) time.Weekday {
	text = strings.ToLower(strings.TrimSpace(text))
	for d := range time.Saturday + 1 {
		if text == strconv.Itoa(int(d)) || len(text) >= 3 && strings.HasPrefix(strings.ToLower(d.String()), text) {
			return d
		}
	}
	return -1
}
