package policy

import (
	"time"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
)

const (
	// ReminderAfter is how long a task that keeps failing is left unmentioned.
	ReminderAfter = 4 * time.Hour
	// flapsPerHour bounds a task that fails and recovers by turns.
	flapsPerHour = 3
)

// An Alert is a failure or a recovery that a channel has been sent.
type Alert struct {
	Topic     string
	CreatedAt time.Time
	// Outdated is whether the task has since recovered from that failure, or failed after that recovery, even if no alert said so.
	Outdated bool
}

// WorthSending reports whether a channel should hear of a task's failure or
// recovery, given what it has been sent of that task, the newest first.
func WorthSending(topic string, sent []Alert, now time.Time) bool {
	if len(sent) == 0 {
		return true
	}
	repeat := sent[0].Topic == topic
	if repeat && !sent[0].Outdated {
		return now.Sub(sent[0].CreatedAt) >= ReminderAfter
	}
	alike := 0
	for _, alert := range sent {
		if alert.Topic == topic && now.Sub(alert.CreatedAt) < time.Hour {
			alike++
		}
	}
	// While a task fails and recovers by turns, its recoveries are held back. A failure is held back only if the last alert was one too.
	if topic == vocab.TopicFailure {
		return !repeat || alike <= flapsPerHour
	}
	return alike < flapsPerHour
}
