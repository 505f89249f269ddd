package console

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// MaxPageSize is the most items that the API gives at once.
const MaxPageSize = 100

// Paging is the flags of every list.
type Paging struct {
	Limit  int    `default:"50" placeholder:"N" help:"Show at most this many. Default: 50."`
	All    bool   `help:"Show all, whatever the limit."`
	Cursor string `placeholder:"CURSOR" help:"Go on from an earlier answer's next_cursor."`
}

type listAnswer interface {
	proto.Message
	GetNextCursor() string
}

// PrintList fetches as many pages as the flags ask for, and prints them as one answer.
func PrintList[Request proto.Message, Answer listAnswer, Item any](
	ctx context.Context, r *Remote, flags Paging, t Table[Item],
	list func(context.Context, Request, ...grpc.CallOption) (Answer, error), req Request, items func(Answer) []Item,
) error {
	if flags.Limit < 1 {
		return BadInput("--limit must be at least 1; --all shows everything")
	}
	var whole Answer
	whole = whole.ProtoReflect().New().Interface().(Answer)
	for cursor := flags.Cursor; flags.All || len(items(whole)) < flags.Limit; {
		size := MaxPageSize
		if !flags.All {
			size = min(size, flags.Limit-len(items(whole)))
		}
		request := req.ProtoReflect()
		request.Set(request.Descriptor().Fields().ByName("limit"), protoreflect.ValueOfInt32(int32(size)))
		request.Set(request.Descriptor().Fields().ByName("cursor"), protoreflect.ValueOfString(cursor))
		next, err := list(ctx, req)
		if err != nil {
			return err
		}
		// Merge would keep the earlier cursor when the last page has none.
		whole.ProtoReflect().Clear(whole.ProtoReflect().Descriptor().Fields().ByName("next_cursor"))
		proto.Merge(whole, next)
		if cursor = next.GetNextCursor(); cursor == "" {
			break
		}
	}
	if err := r.Print(whole, func(p *Page) { t.Render(p, items(whole)) }); err != nil {
		return err
	}
	if whole.GetNextCursor() != "" {
		r.Notef("There are more: raise --limit, or give --all.")
	}
	return nil
}
