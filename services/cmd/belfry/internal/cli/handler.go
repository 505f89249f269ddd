package cli

import (
	"context"
	"errors"
	"slices"

	"google.golang.org/protobuf/types/known/structpb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
)

type handlerCommands struct {
	Connection

	List handlerList `cmd:"" help:"List the handlers that your tasks can use."`
	Show handlerShow `cmd:"" help:"Show a handler, with the schema of its params."`
}

func availability(h *pb.HandlerInfo) string {
	if h.Available {
		return "available"
	}
	return "unavailable"
}

type handlerList struct{}

func (*handlerList) Run(ctx context.Context, r *remote) error {
	handlers, err := r.Plugins.ListHandlers(ctx, &pb.ListHandlersRequest{})
	if err != nil {
		return err
	}
	t := table[*pb.HandlerInfo]{
		header: []string{"HANDLER", "STATUS", "DOES"},
		row: func(h *pb.HandlerInfo) []string {
			return []string{h.Ref, availability(h), clip(h.Description, sentenceWidth)}
		},
		empty: "No handlers yet. They come with plugins.",
	}
	return r.print(handlers, func(p *page) { t.render(p, handlers.Items) })
}

type handlerShow struct {
	Ref string `arg:"" name:"handler" help:"As plugin:name."`
}

func (c *handlerShow) Run(ctx context.Context, r *remote) error {
	handlers, err := r.Plugins.ListHandlers(ctx, &pb.ListHandlersRequest{})
	if err != nil {
		return err
	}
	i := slices.IndexFunc(handlers.Items, func(h *pb.HandlerInfo) bool { return h.Ref == c.Ref })
	if i < 0 {
		return errors.New("no such handler: `belfry handler list` has those that you can use")
	}
	handler := handlers.Items[i]
	return r.print(handler, func(p *page) {
		p.fields(field{"Handler", handler.Ref}, field{"Status", availability(handler)}, field{"Does", handler.Description})
		if handler.ParamsSchema != nil {
			p.block("Schema of its params:", jsonText(structpb.NewStructValue(handler.ParamsSchema)))
		}
	})
}
