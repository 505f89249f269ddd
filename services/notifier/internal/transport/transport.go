// Package transport sends one message over one kind of channel.
package transport

import (
	"context"
	"errors"
	"time"
)

// A Message is what a channel is told. All of its text may be a user's, or a model's.
type Message struct {
	// ID is the same for each attempt, so that a receiver can drop repeats.
	ID                   string
	Topic, Title, Detail string
	// These are empty where the message is about no task or run, and Link where Belfry's address is not known.
	TaskID, TaskName, RunID, Link string
	// TeamID is set where the task is a team's.
	TeamID string
	At     time.Time
	// Markdown says that Detail is an agent's result. Any other detail is shown as it is.
	Markdown bool
	// Outputs are the files that come with a result.
	Outputs []Output
}

// A Transport is one channel.
type Transport interface {
	// Send makes one attempt. Its error is fit for the channel's owner to read, and holds no secret.
	Send(ctx context.Context, m Message) error
}

type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }

// Permanent reports whether another attempt would only fail the same way.
func Permanent(err error) bool {
	_, permanent := errors.AsType[permanentError](err)
	return permanent
}

// A busyError is the refusal of a receiver that has said when to come back.
type busyError struct {
	error
	wait time.Duration
}

// RetryAfter returns for how long the receiver has asked to be sent nothing, or 0.
func RetryAfter(err error) time.Duration {
	busy, _ := errors.AsType[busyError](err)
	return busy.wait
}
