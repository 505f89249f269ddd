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
	return s.file(from, func(r, w *os.File) *os.File {
		s.copy(w, w, from)
		return r
	})
}

func (s *streams) output(to io.Writer) *os.File {
	return s.file(to, func(r, w *os.File) *os.File {
		s.copy(r, to, r)
		return w
	})
}

// file returns a stream that is a file as it is, the null device for none, and else the end of a pipe that connect leaves for the command.
func (s *streams) file(stream any, connect func(r, w *os.File) *os.File) (theirs *os.File) {
	switch stream := stream.(type) {
	case *os.File:
		return stream
	case nil:
		null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
		s.err = errors.Join(s.err, err)
		theirs = null
	default:
		theirs = connect(s.pipe())
	}
	s.theirs = append(s.theirs, theirs)
	return theirs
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
