package policy

import (
	"time"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
)

const (
	// reminderAfter is how long a task that keeps failing is left unmentioned.
	reminderAfter = 4 * time.Hour
	// flapsPerHour bounds a task that fails and recovers by turns.
	flapsPerHour = 3
)

// News is a failure or a recovery that a channel has been sent.
type News struct {
	Topic     string
	CreatedAt time.Time
}

// Newsworthy reports whether a channel should hear of a task's failure or
// recovery, given what it has been sent of that task, the newest first.
func Newsworthy(topic string, sent []News, now time.Time) bool {
	if len(sent) == 0 {
		return true
	}
	if sent[0].Topic == topic {
		return now.Sub(sent[0].CreatedAt) >= reminderAfter
	}
	// Bad news is never held back for long, so it is good news that waits while the task flaps.
	recoveries := 0
	for _, news := range sent {
		if news.Topic == vocab.TopicRecovery && now.Sub(news.CreatedAt) < time.Hour {
			recoveries++
		}
	}
	return topic == vocab.TopicFailure || recoveries < flapsPerHour
}
