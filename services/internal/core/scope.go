package core

import (
	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
)

// A Scope is the part of its user's rights that a token has.
type Scope struct {
	// Name is one of the scopes in [vocab].
	Name string
	// Tasks are those that the scope "run" is for. Other scopes have none.
	Tasks []uuid.UUID
}

// FullScope limits nothing.
var FullScope = Scope{Name: vocab.ScopeFull}
