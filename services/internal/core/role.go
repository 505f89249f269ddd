package core

import (
	"slices"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
)

// A Role is how much a caller may do with an owner's things. A greater one may do all that a lesser one may.
type Role int

// The roles. The zero Role may do nothing.
const (
	// Viewer reads.
	Viewer Role = iota + 1
	// Responder also runs, pauses, cancels and decides approvals.
	Responder
	// Editor also changes things.
	Editor
)

var roleNames = []string{Viewer: vocab.RoleViewer, Responder: vocab.RoleResponder, Editor: vocab.RoleEditor}

// RoleNamed returns the role with a name, or the zero Role.
func RoleNamed(name string) Role { return Role(max(0, slices.Index(roleNames, name))) }

func (r Role) String() string { return roleNames[r] }
