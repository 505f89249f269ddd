package supervise

import (
	"errors"
	"io"
	"os"
	"sync"
	"syscall"
	"time"
)

// drainTimeout bounds the wait for output once the processes are gone. An
// outsider may still hold their pipes, as a shared ssh connection does.
const drainTimeout = 5 * time.Second

// streams turns a command's readers and writers into files that another process can be given.
type streams struct {
	// theirs are closed once the supervisor has them. ours are the other ends.
	theirs, ours []*os.File
	copying      sync.WaitGroup

	mu  sync.Mutex
	err error
}

func (s *streams) fail(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.err = errors.Join(s.err, err)
}

func (s *streams) failure() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}

func (s *streams) pipe() (r, w *os.File) {
	r, w, err := os.Pipe()
	s.fail(err)
	return r, w
}

func (s *streams) input(from io.Reader) *os.File {
	return s.file(from, func(r, w *os.File) (theirs, ours *os.File) {
		return r, s.copy(w, w, from)
	})
}

func (s *streams) output(to io.Writer) *os.File {
	return s.file(to, func(r, w *os.File) (theirs, ours *os.File) {
		return w, s.copy(r, to, r)
	})
}

// file returns a stream that is a file as it is, the null device for none, and else the end of a pipe that connect chooses.
func (s *streams) file(stream any, connect func(r, w *os.File) (theirs, ours *os.File)) *os.File {
	switch stream := stream.(type) {
	case *os.File:
		return stream
	case nil:
		null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
		s.fail(err)
		s.theirs = append(s.theirs, null)
		return null
	}
	theirs, ours := connect(s.pipe())
	s.theirs, s.ours = append(s.theirs, theirs), append(s.ours, ours)
	return theirs
}

var buffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// copy closes and returns our end of a pipe, which is one of to and from.
func (s *streams) copy(ours *os.File, to io.Writer, from io.Reader) *os.File {
	s.copying.Go(func() {
		defer ours.Close()
		buffer := buffers.Get().(*[32 << 10]byte)
		defer buffers.Put(buffer)
		// A file's own ways to copy would make a buffer each time.
		_, err := io.CopyBuffer(struct{ io.Writer }{to}, struct{ io.Reader }{from}, buffer[:])
		// A command need not read its input.
		if !errors.Is(err, syscall.EPIPE) && !errors.Is(err, os.ErrClosed) {
			s.fail(err)
		}
	})
	return ours
}

func (s *streams) closeTheirs() { closeAll(s.theirs) }

// drain waits for the copying to end.
func (s *streams) drain() error {
	defer time.AfterFunc(drainTimeout, func() { closeAll(s.ours) }).Stop()
	s.copying.Wait()
	return s.failure()
}

func closeAll(files []*os.File) {
	for _, file := range files {
		_ = file.Close() // It may be closed already, or never have been opened.
	}
}
