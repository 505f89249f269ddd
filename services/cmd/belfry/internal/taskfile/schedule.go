package taskfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/schedule"
	"github.com/belfry-scheduler/belfry/services/internal/shortform"
)

// scheduleKeys are the ways to give a schedule, of which an entry has one.
var scheduleKeys = []string{"cron", "daily", "every", "at", "manual", "editor_mode"}

// takeSchedule gives a task the schedule that its fields have in the short form, if they do, and takes those out.
func takeSchedule(entry Entry, fields map[string]yaml.Node) error {
	var short shortform.Schedule
	var weekdays dayList
	targets := map[string]any{
		"cron": &short.Cron, "daily": &short.Daily, "weekdays": &weekdays, "every": &short.Every, "time_of_day": &short.TimeOfDay, "at": &short.At, "manual": &short.Manual,
	}
	given := slices.DeleteFunc(slices.Clone(scheduleKeys), func(key string) bool {
		node, has := fields[key]
		return !has || node.ShortTag() == "!!null" || key == "manual" && node.Value == "false"
	})
	if _, follows := fields["after"]; follows && len(given) == 0 {
		return nil // A step needs no schedule.
	}
	if _, long := fields["editor_payload"]; len(given) != 1 || long && given[0] != "editor_mode" {
		return fmt.Errorf("line %d: a task needs exactly one of %s, to say when it runs", entry.Line, strings.Join(scheduleKeys, ", "))
	}
	for key, target := range targets {
		if node, has := fields[key]; has {
			if err := node.Decode(target); err != nil {
				return fmt.Errorf("line %d: %s: %s", node.Line, key, reasonOf(err))
			}
			delete(fields, key)
		}
	}
	if len(weekdays) > 0 {
		short.Weekdays = new(strings.Join(weekdays, ","))
	}
	chosen, err := short.Editor(func(key string) string { return key })
	if err != nil {
		return fmt.Errorf("line %d: %w", entry.Line, err)
	}
	chosen.Apply(entry.Task)
	return nil
}

// reasonOf spares people the decoder's account of Go's types.
func reasonOf(err error) string {
	if _, wrongType := errors.AsType[*yaml.TypeError](err); wrongType {
		return "this is not a value that it takes"
	}
	return err.Error()
}

// A dayList is written as a list, or as one text such as mon-fri.
type dayList []string

func (d *dayList) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*d = dayList{node.Value}
		return nil
	}
	return node.Decode((*[]string)(d))
}

// shortSchedule returns the keys and values of a task's schedule in the short form, or nil if that would not read back the same.
func shortSchedule(task *pb.Task) (pairs []*yaml.Node) {
	add := func(key, value string) {
		if value != "" {
			pairs = append(pairs, textNode(key), textNode(value))
		}
	}
	payload := task.EditorPayload
	var days []string
	for _, day := range payload.GetWeekdays() {
		days = append(days, strings.ToLower(time.Weekday(day).String()[:3]))
	}
	switch at, once := strings.CutPrefix(payload.GetCron(), "@at "); {
	case task.EditorMode == schedule.ModeManual:
		pairs = []*yaml.Node{textNode("manual"), {Kind: yaml.ScalarNode, Value: "true"}}
	case task.EditorMode == schedule.ModeDailyWeekly:
		add("daily", payload.GetTimeOfDay())
		add("weekdays", strings.Join(days, ","))
	case task.EditorMode == schedule.ModeInterval:
		every := fmt.Sprintf("%d%.1s", payload.GetEvery(), payload.GetUnit())
		if payload.GetUnit() == schedule.UnitHours && payload.GetEvery()%24 == 0 {
			every = fmt.Sprintf("%dd", payload.GetEvery()/24)
		}
		add("every", every)
		add("time_of_day", payload.GetTimeOfDay())
		add("weekdays", strings.Join(days, ","))
	case once:
		add("at", at)
	default:
		add("cron", payload.GetCron())
	}
	back, fields := Entry{Task: &pb.Task{}}, map[string]yaml.Node{}
	for pair := range slices.Chunk(pairs, 2) {
		fields[pair[0].Value] = *pair[1]
	}
	if takeSchedule(back, fields) != nil || back.Task.EditorMode != task.EditorMode || !proto.Equal(back.Task.EditorPayload, payload) {
		return nil
	}
	return pairs
}

// impliedStart returns the first run that a task's interval counts from, if only its saved expression says so. On
// another server, a start_at of that time gives the same slots.
func impliedStart(task *pb.Task, cron string) *timestamppb.Timestamp {
	_, from, anchored := strings.Cut(cron, " from ")
	if !anchored || task.StartAt != nil || strings.Contains(task.EditorPayload.GetCron(), " from ") {
		return nil
	}
	zone, err := schedule.LoadZone(task.Timezone)
	if err != nil {
		return nil
	}
	start, _ := shortform.Time(from, zone) // Nil if it is not a time.
	return start
}
