// Package workspace keeps the folders in which runs work.
package workspace

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/uuid"
)

// A Dir holds one folder for each run.
type Dir string

// Passable is the mode of the folders above an agent's workspace. Under root its commands run as
// another user, who must pass through them wherever the sandbox has no mount namespace.
const Passable = 0o711

// Prepare makes the folder itself, if it is missing.
func (d Dir) Prepare() error { return os.MkdirAll(string(d), Passable) }

// WorkFolder is the part of a run's folder in which its work starts.
const WorkFolder = "work"

// Create returns the path of a run's own folder. It makes that, and the named folders in it, if they are missing.
func (d Dir) Create(run uuid.UUID, folders ...string) (string, error) {
	path := filepath.Join(string(d), run.String())
	if err := cmp.Or(d.Prepare(), os.MkdirAll(path, 0o700)); err != nil {
		return "", fmt.Errorf("making the workspace: %w", err)
	}
	for _, name := range folders {
		if err := os.MkdirAll(filepath.Join(path, name), 0o700); err != nil {
			return "", err
		}
	}
	return path, nil
}
