package bus

import (
	"context"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"
)

// Probe connects once, changes nothing, and returns the server's version if it can be Belfry's bus.
func Probe(ctx context.Context, address string, access Access) (string, error) {
	options, err := access.options()
	if err != nil {
		return "", err
	}
	conn, err := dial(address, options)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	js, err := jetstream.New(conn)
	if err != nil {
		return "", err
	}
	// Level 1 came with 2.11, as did the TTL of a message.
	account, err := js.AccountInfo(ctx)
	if err == nil && account.API.Level < 1 {
		err = fmt.Errorf("NATS %s is too old", conn.ConnectedServerVersion())
	}
	return conn.ConnectedServerVersion(), err
}
