package talk

import (
	"context"
	"fmt"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
)

type sessionFiles struct{ SessionArg }

func (*sessionFiles) Run(ctx context.Context, r *console.Remote, session *pb.Session) error {
	files, err := r.Sessions.ListFiles(ctx, &pb.ListFilesRequest{SessionId: session.Id})
	if err != nil {
		return err
	}
	t := console.Table[*pb.File]{
		Header: []string{"BYTES", "PATH"},
		Row:    func(f *pb.File) []string { return []string{fmt.Sprint(f.Size), f.Path} },
		Empty:  "No files. They are saved when a turn ends, or stops for an approval.",
	}
	return r.Print(files, func(p *console.Page) { t.Render(p, files.Items) })
}

type sessionDownload struct {
	SessionArg
	Path string `arg:"" help:"The file's path, as 'session files' shows it."`
	console.DownloadFlag
}

func (c *sessionDownload) Run(ctx context.Context, r *console.Remote, session *pb.Session) error {
	file, err := r.Sessions.GetFile(ctx, &pb.GetFileRequest{SessionId: session.Id, Path: c.Path})
	if err != nil {
		return err
	}
	return c.Write(r, file.Path, file.Content)
}
