package supervise

import (
	"errors"
	"io"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

// drainTimeout bounds the wait for output once the processes are gone. An
// outsider may still hold their pipes, as a shared ssh connection does.
const drainTimeout = 5 * time.Second

// streams turns a command's readers and writers into files that another process can be given.
type streams struct {
	// theirs are closed once the supervisor has them. ours are the other ends.
	theirs, ours []*os.File
	// err is why any of the files could not be opened.
	err     error
	copying errgroup.Group
}

func (s *streams) pipe() (r, w *os.File) {
	r, w, err := os.Pipe()
	s.err = errors.Join(s.err, err)
	return r, w
}

func (s *streams) input(from io.Reader) *os.File {
	if file, ok := s.direct(from); ok {
		return file
	}
	r, w := s.pipe()
	s.theirs = append(s.theirs, r)
	s.copy(w, w, from)
	return r
}

func (s *streams) output(to io.Writer) *os.File {
	if file, ok := s.direct(to); ok {
		return file
	}
	r, w := s.pipe()
	s.theirs = append(s.theirs, w)
	s.copy(r, to, r)
	return w
}

// direct returns the file for a stream that needs no pipe: one that is a file as it is, and the null device for none.
func (s *streams) direct(stream any) (file *os.File, ok bool) {
	if stream == nil {
		null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
		s.err = errors.Join(s.err, err)
		s.theirs = append(s.theirs, null)
		return null, true
	}
	file, ok = stream.(*os.File)
	return file, ok
}

var buffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// copy takes over our end of a pipe, which is one of to and from, and closes it when the copying ends.
func (s *streams) copy(ours *os.File, to io.Writer, from io.Reader) {
	s.ours = append(s.ours, ours)
	s.copying.Go(func() error {
		defer ours.Close()
		buffer := buffers.Get().(*[32 << 10]byte)
		defer buffers.Put(buffer)
		// A file's own ways to copy would make a buffer each time.
		_, err := io.CopyBuffer(struct{ io.Writer }{to}, struct{ io.Reader }{from}, buffer[:])
		if errors.Is(err, syscall.EPIPE) || errors.Is(err, os.ErrClosed) {
			return nil // A command need not read its input.
		}
		return err
	})
}

// drain waits for the copying to end.
func (s *streams) drain() error {
	defer time.AfterFunc(drainTimeout, func() { closeAll(s.ours) }).Stop()
	return s.copying.Wait()
}

func closeAll(files []*os.File) {
	for _, file := range files {
		_ = file.Close() // It may be closed already, or never have been opened.
	}
}
