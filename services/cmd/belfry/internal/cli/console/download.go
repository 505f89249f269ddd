package console

import (
	"errors"
	"fmt"
	"os"
	"path"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

// DownloadFlag says where a file goes.
type DownloadFlag struct {
	Output string `short:"o" placeholder:"FILE" help:"Write or replace this file; - is standard output. Default: a new file of the same name, here."`
}

// Write saves a file where the flag says.
func (c DownloadFlag) Write(r *Remote, from string, content []byte) error {
	if c.Output == StandardStream {
		_, err := r.Out.Write(content)
		return err
	}
	name, mode := c.Output, os.O_TRUNC
	if name == "" {
		name, mode = path.Base(from), os.O_EXCL
	}
	out, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|mode, 0o600)
	if errors.Is(err, os.ErrExist) {
		return fmt.Errorf("%s exists: name it with --output to replace it", name)
	} else if err != nil {
		return err
	}
	_, err = out.Write(content)
	if err := errors.Join(err, out.Close()); err != nil {
		return err
	}
	size := int32(len(content))
	return r.Confirm(&pb.File{Path: from, Size: size}, "Wrote %s to %s.", text.Count(size, "byte"), name)
}
