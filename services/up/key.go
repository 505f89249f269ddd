package up

import (
	"fmt"
	"path/filepath"

	"github.com/belfry-scheduler/belfry/services/internal/datadir"
	"github.com/belfry-scheduler/belfry/services/internal/vault"
)

// KeyFile is where the data directory holds the key of secrets, unless a flag gives another.
const KeyFile = datadir.KeyFile

// ensureKey leaves c with a key that works.
func (c *Config) ensureKey() error {
	if c.Key == (vault.Key{}) {
		c.SecretKeyFile = filepath.Join(c.DataDir, KeyFile)
		if err := vault.EnsureKeyFile(c.SecretKeyFile); err != nil {
			return fmt.Errorf("making the key of secrets: %w", err)
		}
	}
	_, err := c.Ring()
	return err
}
