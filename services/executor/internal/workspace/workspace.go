// Package workspace keeps the folders in which runs work.
package workspace

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/uuid"
)

// A Dir holds one folder for each run.
type Dir string

// Create returns the path of a run's own folder, which is empty.
func (d Dir) Create(run uuid.UUID) (string, error) {
	path := filepath.Join(string(d), run.String())
	if err := os.MkdirAll(path, 0o700); err != nil {
		return "", fmt.Errorf("making the workspace: %w", err)
	}
	return path, nil
}
