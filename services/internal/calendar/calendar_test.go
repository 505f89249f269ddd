package calendar

import (
	"strings"
	"testing"
	"time"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/schedule"
)

// outlookZone is a zone as Outlook defines it, under a name that is not IANA's.
const outlookZone = `BEGIN:VTIMEZONE TZID:Pacific_Time\,_US
BEGIN:STANDARD DTSTART:16010101T020000 TZOFFSETFROM:-0700 TZOFFSETTO:-0800 RRULE:FREQ=YEARLY;INTERVAL=1;BYDAY=1SU;BYMONTH=11 END:STANDARD
BEGIN:DAYLIGHT DTSTART:16010101T020000 TZOFFSETFROM:-0800 TZOFFSETTO:-0700 RRULE:FREQ=YEARLY;INTERVAL=1;BYDAY=2SU;BYMONTH=3 END:DAYLIGHT
END:VTIMEZONE`

// ics returns a file of events, whose lines are parted by spaces. _ stands for a space, and ~ folds a line.
func ics(events ...string) *pb.Calendar {
	text := "BEGIN:VCALENDAR " + outlookZone + " BEGIN:VEVENT " + strings.Join(events, " END:VEVENT BEGIN:VEVENT ") + " END:VEVENT END:VCALENDAR"
	return &pb.Calendar{Ics: strings.NewReplacer("_", " ", "~", "\r\n ").Replace(strings.Join(strings.Fields(text), "\r\n"))}
}

// The times are on the clock in Berlin.
var cases = map[string]struct {
	spec    *pb.Calendar
	in, out string
}{
	"dates": {&pb.Calendar{Dates: []string{"2027-01-01"}}, "2027-01-01T00:00 2027-01-01T23:59", "2026-12-31T23:59 2027-01-02T00:00"},
	"a window": {&pb.Calendar{Windows: []*pb.CalendarWindow{{Cron: "0 22 * * FRI", DurationSeconds: 4 * 3600}}},
		"2027-01-01T22:00 2027-01-02T01:59 2027-07-02T22:00", "2027-01-01T21:59 2027-01-02T02:00"},
	"all-day events": {ics("DTSTART;VALUE=DATE:20270327 DTEND;VALUE=DATE:20270329", "DTSTART;VALUE=DATE:20270501", "DTSTART:20270601 STATUS:CANCELLED"),
		"2027-03-27T00:00 2027-03-28T23:59 2027-05-01T12:00", "2027-03-29T00:00 2027-05-02T00:00 2027-06-01T12:00"},
	"yearly": {ics("DTSTART;VALUE=DATE:19991225 RRULE:FREQ=YEARLY", "DTSTART;VALUE=DATE:20001123 RRULE:FREQ=YEARLY;BYMONTH=11;BY~DAY=4TH"),
		"2031-12-25T09:00 2027-11-25T09:00", "1998-12-25T09:00 2031-11-25T09:00 2027-11-18T09:00"},
	"Outlook's zone": {ics(`DTSTART;TZID="Pacific_Time,_US":20270104T090000 DTEND;TZID="Pacific_Time,_US":20270104T100000 RRULE:FREQ=WEEKLY;UNTIL=20271108T170000Z`),
		"2027-03-08T18:00 2027-03-15T17:00 2027-03-29T18:59 2027-11-01T17:00 2027-11-08T18:00", "2027-03-15T18:00 2027-03-29T17:59 2027-11-15T18:00"},
	"a last day that is given as a time": {ics(
		"DTSTART;VALUE=DATE:20270101 RRULE:FREQ=DAILY;UNTIL=20270109T230000Z", "DTSTART;VALUE=DATE:20270201 RRULE:FREQ=DAILY;UNTIL=20270210T235959Z",
		"DTSTART;VALUE=DATE:20270301 RRULE:FREQ=DAILY;UNTIL=20270311T045959Z", "DTSTART;VALUE=DATE:20270401 RRULE:FREQ=DAILY;UNTIL=20270410T000000Z"),
		"2027-01-10T12:00 2027-02-10T12:00 2027-03-10T12:00 2027-04-10T12:00", "2027-01-11T12:00 2027-02-11T12:00 2027-03-11T12:00 2027-04-11T12:00"},
	"exceptions": {ics(
		"UID:a DTSTART;TZID=America/Chicago:20270104T090000 DURATION:PT1H RRULE:FREQ=DAILY;COUNT=4 EXDATE:20270105T150000Z RDATE:20270201T150000Z BEGIN:VALARM DURATION:P1D END:VALARM",
		"UID:a RECURRENCE-ID;TZID=America/Chicago:20270106T090000 DTSTART:20270106T200000Z DTEND:20270106T210000Z"),
		"2027-01-04T16:00 2027-01-06T21:30 2027-01-07T16:59 2027-02-01T16:00", "2027-01-04T17:00 2027-01-05T16:00 2027-01-06T16:00 2027-01-08T16:00"},
	"the last weekday of the month": {ics("DTSTART:20270129T000000 DURATION:P1D RRULE:FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1"),
		"2027-02-26T12:00 2027-03-31T12:00", "2027-02-28T12:00 2027-03-30T12:00"},
	"the last Friday, and the last day": {ics("DTSTART:20270129 RRULE:FREQ=MONTHLY;BYDAY=-1FR", "DTSTART:20270131 RRULE:FREQ=MONTHLY;BYMONTHDAY=-1"),
		"2027-12-31T12:00 2027-03-26T12:00 2028-02-29T12:00", "2027-12-24T12:00 2028-02-28T12:00"},
	"weeks that start on Sunday": {ics("DTSTART:19970805 RRULE:FREQ=WEEKLY;INTERVAL=2;COUNT=4;BYDAY=TU,SU;WKST=SU"),
		"1997-08-17T09:00 1997-08-19T09:00 1997-08-31T09:00", "1997-08-10T09:00 1997-08-24T09:00 1997-09-02T09:00"},
	"weeks that start on Monday": {ics("DTSTART:19970805 RRULE:FREQ=WEEKLY;INTERVAL=2;COUNT=4;BYDAY=TU,SU"),
		"1997-08-10T09:00 1997-08-19T09:00 1997-08-24T09:00", "1997-08-17T09:00 1997-09-02T09:00"},
}

func TestContains(t *testing.T) {
	t.Parallel()
	berlin, err := schedule.LoadZone("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range cases {
		calendar, err := New(c.spec)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		for want, times := range map[bool]string{true: c.in, false: c.out} {
			for text := range strings.FieldsSeq(times) {
				if at, err := time.ParseInLocation("2006-01-02T15:04", text, berlin); err != nil || calendar.Contains(at) != want {
					t.Errorf("%s: Contains(%s) is not %t (%v)", name, text, want, err)
				}
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	for want, spec := range map[string]*pb.Calendar{
		"dates[0]":          {Dates: []string{"2027-02-30"}},
		"windows[0].cron":   {Windows: []*pb.CalendarWindow{{Cron: "often", DurationSeconds: 1}}},
		"duration_seconds":  {Windows: []*pb.CalendarWindow{{Cron: "@daily"}}},
		"BEGIN:VCALENDAR":   {Ics: "<html>"},
		"cut short":         {Ics: "BEGIN:VCALENDAR\nBEGIN:VEVENT\n"},
		"no VTIMEZONE":      ics("DTSTART;TZID=Mars:20270101T000000"),
		"BYHOUR=1":          ics("DTSTART:20270101 RRULE:FREQ=DAILY;BYHOUR=1"),
		"use a window":      ics("DTSTART:20270101 RRULE:FREQ=SECONDLY"),
		"with a COUNT":      ics("DTSTART:20270101 RRULE:FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30;COUNT=2"),
		"ends before":       ics("DTSTART:20270102 DTEND:20270101"),
		"must last at most": ics("DTSTART:20270101 DTEND:20300101 RRULE:FREQ=DAILY"),
	} {
		if _, err := New(spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want a refusal with %q, got %v", want, err)
		}
	}
}

func FuzzICS(f *testing.F) {
	for _, c := range cases {
		f.Add(c.spec.Ics)
	}
	f.Fuzz(func(t *testing.T, text string) {
		at := time.Date(2027, 3, 15, 16, 0, 0, 0, time.UTC)
		if c, err := New(&pb.Calendar{Ics: text}); err == nil && c.Contains(at) && c.Events() == 0 {
			t.Error("a calendar without events contains a moment")
		}
	})
}
