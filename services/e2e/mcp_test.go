package e2e

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/belfry-scheduler/belfry/services/systest"
)

func TestMCPServeSpeaksOnItsStandardStreams(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{})
	for flag, want := range map[string]string{"--allow-commands=false": "may not write commands", "--allow-commands": `"kind":"shell"`} {
		serve := exec.Command(belfry(t), "mcp", "serve", "--data-dir", sys.DataDir, flag)
		serve.Env = []string{"HOME=" + t.TempDir()}
		session := must(mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: serve}, nil))
		result := must(session.CallTool(t.Context(), &mcp.CallToolParams{
			Name: "create_task", Arguments: json.RawMessage(`{"name":"a","command":"true","timezone":"UTC","schedule":{"every":"2d","time_of_day":"03:00"}}`),
		}))
		if said := result.Content[0].(*mcp.TextContent).Text; !strings.Contains(said, want) {
			t.Errorf("with %s: %s", flag, said)
		}
		if err := session.Close(); err != nil {
			t.Errorf("the server did not end with its input: %v", err)
		}
	}
}
