package api

import (
	"context"

	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
	"github.com/belfry-scheduler/belfry/services/internal/stores"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

type calendarService struct{ store *stores.Stores }

func (s *calendarService) SetCalendar(ctx context.Context, req *pb.SetCalendarRequest) (*pb.Calendar, error) {
	if err := taskspec.CheckCalendarName("name", req.Name); err != nil {
		return nil, err
	}
	return s.store.Catalog.SetCalendar(ctx, rpc.Caller(ctx), &pb.Calendar{Name: req.Name, Dates: req.Dates, Windows: req.Windows, Ics: req.Ics})
}

func (s *calendarService) GetCalendar(ctx context.Context, req *pb.GetCalendarRequest) (*pb.Calendar, error) {
	return s.store.Catalog.GetCalendar(ctx, rpc.Caller(ctx), req.Name)
}

func (s *calendarService) ListCalendars(ctx context.Context, req *pb.ListCalendarsRequest) (*pb.ListCalendarsResponse, error) {
	page, err := postgres.NewPageRequest(req.Limit, req.Cursor)
	if err != nil {
		return nil, err
	}
	items, next, err := s.store.Catalog.ListCalendars(ctx, rpc.Caller(ctx), page)
	return &pb.ListCalendarsResponse{Items: items, NextCursor: next}, err
}

func (s *calendarService) DeleteCalendar(ctx context.Context, req *pb.DeleteCalendarRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, s.store.Catalog.DeleteCalendar(ctx, rpc.Caller(ctx), req.Name, req.Force)
}
