// Package ownership moves tasks between owners, lets an admin see and stop any task of their tenant,
// and keeps those who share a team's tasks from changing what a command does.
package ownership

import (
	"github.com/google/uuid"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/scheduling"
)

// A Store reads and changes who owns which task.
type Store struct {
	db    *postgres.DB
	tasks *scheduling.Store
}

// New returns a store on db, which changes tasks through tasks.
func New(db *postgres.DB, tasks *scheduling.Store) *Store { return &Store{db, tasks} }

// ownerMessage takes the role of the owner's row in the table of users.
func ownerMessage(id uuid.UUID, name, role string) *pb.Owner {
	if role != vocab.OwnerTeam {
		role = vocab.OwnerUser
	}
	return &pb.Owner{Id: id.String(), Name: name, Kind: role}
}
