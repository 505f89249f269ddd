// Package runlog takes what a run writes. It masks secrets, keeps the head and
// tail of each stream for the run's result, and stores a log that can be followed
// live, all in bounded memory.
package runlog

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/sessions"
	"github.com/belfry-scheduler/belfry/services/internal/stores"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

const (
	flushInterval = 250 * time.Millisecond
	// flushesAtOnce leaves most of the pool's connections for leases and outcomes.
	flushesAtOnce = 4
	// endBytes is how much a run's result keeps of each end of a stream.
	endBytes = 32 << 10
)

// A Recorder opens the logs of one executor's runs.
type Recorder struct {
	save func(context.Context, core.RunRef, sessions.LogUpdate) error
	log  *slog.Logger
	// flushes holds a value for each flush that is under way.
	flushes chan struct{}
}

// NewRecorder returns a recorder that writes to st, and reports its own trouble to log.
func NewRecorder(st *stores.Stores, log *slog.Logger) *Recorder {
	return &Recorder{save: st.Sessions.AppendLog, log: log, flushes: make(chan struct{}, flushesAtOnce)}
}

// A Log is one run's output. Its writers are safe for concurrent use, never fail, and never wait for the database.
type Log struct {
	recorder *Recorder
	ref      core.RunRef

	mu             sync.Mutex
	stdout, stderr stream
	window         window
	closed         bool
	// closing and flushed are nil until there is output to flush.
	closing, flushed chan struct{}
}

// Open returns the log of a claimed run. Until something is written, it costs one small allocation.
func (r *Recorder) Open(ref core.RunRef, mask Mask) *Log {
	l := &Log{recorder: r, ref: ref}
	l.stdout = stream{log: l, name: vocab.Stdout, masking: Stream{Mask: mask}, kept: text.HeadAndTail{Keep: endBytes}}
	l.stderr = stream{log: l, name: vocab.Stderr, masking: Stream{Mask: mask}, kept: text.HeadAndTail{Keep: endBytes}}
	return l
}

// Stdout returns the writer of the run's standard output.
func (l *Log) Stdout() io.Writer { return &l.stdout }

// Stderr returns the writer of the run's standard error.
func (l *Log) Stderr() io.Writer { return &l.stderr }

// Close stores the rest of the log, and returns the head and tail of each
// stream. It is called once, before the run's outcome is recorded. Later writes are dropped.
func (l *Log) Close() (stdout, stderr string) {
	l.mu.Lock()
	l.stdout.take(nil, true)
	l.stderr.take(nil, true)
	l.closed = true
	l.mu.Unlock()
	if l.closing != nil {
		close(l.closing)
		<-l.flushed
	}
	return l.stdout.kept.String(), l.stderr.kept.String()
}

type stream struct {
	log     *Log
	name    string
	masking Stream
	// clear is masked text on its way. Between writes it holds at most an unfinished character.
	clear []byte
	kept  text.HeadAndTail
}

func (s *stream) Write(p []byte) (int, error) {
	s.log.mu.Lock()
	defer s.log.mu.Unlock()
	if !s.log.closed {
		for piece := range slices.Chunk(p, chunkBytes) {
			s.take(piece, false)
		}
	}
	return len(p), nil
}

func (s *stream) take(p []byte, last bool) {
	s.clear = s.masking.pass(s.clear, p, last)
	n := len(s.clear)
	if !last {
		n = text.WholeCharacters(s.clear)
	}
	_, _ = s.kept.Write(s.clear[:n])
	s.log.window.add(s.name, s.clear[:n])
	s.clear = append(s.clear[:0], s.clear[n:]...)
	if l := s.log; n > 0 && l.closing == nil {
		l.closing, l.flushed = make(chan struct{}), make(chan struct{})
		go l.keepFlushing()
	}
}

func (l *Log) keepFlushing() {
	defer close(l.flushed)
	for last := false; !last; {
		select {
		case <-time.After(flushInterval):
		case <-l.closing:
			last = true
		}
		// What fails to be stored stays in the window, for the next flush.
		if err := l.flush(); errors.Is(err, core.ErrClaimLost) {
			return
		} else if err != nil && last {
			l.recorder.log.Warn("the end of a run's log was not stored", "run", l.ref.RunID, "error", err)
		}
	}
}

func (l *Log) flush() error {
	l.mu.Lock()
	update := l.window.offer()
	l.mu.Unlock()
	if len(update.Chunks) == 0 {
		return nil
	}
	l.recorder.flushes <- struct{}{}
	defer func() { <-l.recorder.flushes }()
	// The store waits out an outage. The run's outcome could not be recorded meanwhile either.
	if err := l.recorder.save(context.Background(), l.ref, update); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.window.stored = l.window.offered
	return nil
}
