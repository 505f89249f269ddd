package up

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// JoinFile is a shell script in the data directory that sets what another executor needs to join this Belfry.
const JoinFile = "join.env"

func (c *Config) writeJoinFile() error {
	var script strings.Builder
	for _, variable := range [][2]string{
		{"BELFRY_DATABASE_URL", c.DatabaseURL},
		{"BELFRY_NATS_URL", c.NATSURL},
		{"BELFRY_ACK_WAIT", c.Executor.AckWait.String()},
		{"BELFRY_SECRET_KEY", c.SecretKey},
		{"BELFRY_SECRET_KEY_FILE", c.SecretKeyFile},
	} {
		if variable[1] == "" {
			fmt.Fprintf(&script, "unset %s\n", variable[0])
			continue
		}
		fmt.Fprintf(&script, "export %s='%s'\n", variable[0], strings.ReplaceAll(variable[1], "'", `'\''`))
	}
	return os.WriteFile(filepath.Join(c.DataDir, JoinFile), []byte(script.String()), 0o600)
}
