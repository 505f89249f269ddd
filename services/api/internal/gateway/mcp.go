package gateway

import (
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"google.golang.org/grpc"

	"github.com/belfry-scheduler/belfry/pkg/client"
	"github.com/belfry-scheduler/belfry/services/internal/assistant"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
)

// serveMCP keeps no sessions, so each request is judged by its own token, and any copy of the api can answer it.
func (cfg Config) serveMCP(conn *grpc.ClientConn) rawHandler {
	server := assistant.NewServer(client.FromConn(conn), cfg.Assistant)
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{
		Stateless: true, JSONResponse: true, MaxRequestBodyBytes: rpc.MaxRequestBytes,
		// That guard is for servers that ask for no token, and would refuse a proxy on the same machine.
		DisableLocalhostProtection: true,
	})
	return func(w http.ResponseWriter, r *http.Request) error {
		handler.ServeHTTP(w, r)
		return nil
	}
}
