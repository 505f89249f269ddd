// Package auditing serves the audits of Belfry's own history and of uploaded files.
package auditing

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/audit"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/history"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
	"github.com/belfry-scheduler/belfry/services/internal/stores"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

const (
	defaultAuditWindow = 30 * 24 * time.Hour
	maxOnTimeSeconds   = 24 * 60 * 60
)

type service struct {
	store *stores.Stores
	// uploading holds the users who have an audit of files under way.
	uploading sync.Map
}

// New returns the service.
func New(store *stores.Stores) pb.AuditServiceServer { return &service{store: store} }

func (s *service) AuditHistory(ctx context.Context, req *pb.AuditHistoryRequest) (*pb.AuditReport, error) {
	filter, err := s.historyFilter(ctx, req)
	if err := fault.First(err, fault.Between("on_time_seconds", req.OnTimeSeconds, 0, maxOnTimeSeconds)); err != nil {
		return nil, err
	}
	whole, names := &audit.Report{From: filter.From, To: filter.To}, map[string]string{}
	err = s.store.History.Audit(ctx, filter, time.Duration(req.OnTimeSeconds)*time.Second, func(h history.TaskHistory, report *audit.Report) error {
		names[h.TaskID.String()] = h.Name
		if len(whole.Findings) > maxAuditEntries {
			report.Findings = nil
		}
		if len(whole.Skipped) > maxAuditEntries {
			report.Skipped = nil
		}
		if whole.Merge(report); whole.Summary.Slots > audit.DefaultMaxSlots {
			return fault.Invalid("from", "the window has more than %d slots: narrow it", audit.DefaultMaxSlots)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(whole.Tasks, func(a, b audit.TaskResult) int { return cmp.Compare(a.TaskID, b.TaskID) })
	slices.SortStableFunc(whole.Findings, func(a, b audit.Finding) int { return cmp.Compare(a.TaskID, b.TaskID) })
	slices.SortStableFunc(whole.Skipped, func(a, b audit.Skip) int { return cmp.Compare(a.TaskID, b.TaskID) })
	slices.SortStableFunc(whole.BlindSpots, func(a, b audit.BlindSpot) int { return cmp.Compare(a.TaskID, b.TaskID) })
	answer := auditMessage(whole)
	for _, finding := range answer.Findings {
		finding.RunId, finding.File = finding.File, nil
	}
	for _, task := range answer.Tasks {
		task.Name = new(names[task.TaskId])
	}
	return answer, nil
}

func (s *service) historyFilter(ctx context.Context, req *pb.AuditHistoryRequest) (history.Filter, error) {
	filter := history.Filter{Who: new(rpc.Caller(ctx)), TaskID: rpc.OptionalID(req.TaskId), ExcludeBuiltIn: req.ExcludeBuiltIn}
	now, nowErr := s.store.DB.Now(ctx)
	from, fromErr := taskspec.Instant("from", req.From)
	to, toErr := taskspec.Instant("to", req.To)
	filter.To = cmp.Or(to, now)
	filter.From = cmp.Or(from, filter.To.Add(-defaultAuditWindow))
	if err := fault.First(fromErr, toErr, nowErr); err != nil || filter.To.After(filter.From) {
		return filter, err
	}
	return filter, fault.Invalid("to", "must be later than from")
}
