package up

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/belfry-scheduler/belfry/pkg/client"
	"github.com/belfry-scheduler/belfry/services/internal/vault"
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
	return vault.WriteText(filepath.Join(c.DataDir, JoinFile), script.String())
}

// ReadJoinFile returns the variables of the Belfry that runs on a data directory, or on this machine if that is empty.
func ReadJoinFile(dataDir string) map[string]string {
	dataDir, _ = client.LocalDataDir(dataDir)
	script, _ := os.ReadFile(filepath.Join(dataDir, JoinFile)) // With no Belfry running, there are none.
	variables := map[string]string{}
	for line := range strings.Lines(string(script)) {
		name, quoted, _ := strings.Cut(strings.TrimPrefix(line, "export "), "='")
		variables[name] = strings.ReplaceAll(strings.TrimSuffix(quoted, "'\n"), `'\''`, "'")
	}
	return variables
}
