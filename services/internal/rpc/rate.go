package rpc

import (
	"context"
	"sync"

	"github.com/google/uuid"
	"golang.org/x/time/rate"

	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

// burstSeconds is how many seconds' worth of calls a user may make at once.
const burstSeconds = 10

// rates bounds the calls of each user to one server.
type rates struct {
	perSecond int
	byUser    sync.Map
}

// LimitRate bounds each user's calls a second; 0 is no bound. It must be called before Serve.
func (s *Server) LimitRate(perSecond int) { s.rates.perSecond = perSecond }

func (r *rates) admit(ctx context.Context) error {
	who, known := core.CallerOf(ctx)
	if !known || who.Credential != core.ByToken || r.perSecond == 0 || r.limiter(who.ID).Allow() {
		return nil
	}
	return fault.TooMany("you may make %s a second: slow down, and try again", text.Count(r.perSecond, "call"))
}

func (r *rates) limiter(user uuid.UUID) *rate.Limiter {
	limiter, known := r.byUser.Load(user)
	if !known {
		limiter, _ = r.byUser.LoadOrStore(user, rate.NewLimiter(rate.Limit(r.perSecond), burstSeconds*r.perSecond))
	}
	return limiter.(*rate.Limiter)
}
