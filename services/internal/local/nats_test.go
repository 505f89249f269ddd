package local

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

func connectNATS(t *testing.T, opts NATSOptions) (*NATS, jetstream.JetStream) {
	t.Helper()
	n, err := StartNATS(opts)
	must(t, err)
	t.Cleanup(n.Stop)
	conn, err := nats.Connect(n.URL(), nats.NoReconnect())
	must(t, err)
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	must(t, err)
	return n, js
}

func TestNATSNeedsItsTokenAndKeepsStreams(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	n, js := connectNATS(t, NATSOptions{Dir: dir})
	_, err := nats.Connect(n.server.Addr().String())
	wantError(t, err, "Authorization Violation")

	_, err = js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "runs"})
	must(t, err)
	_, err = js.Publish(t.Context(), "runs", []byte("kept"))
	must(t, err)
	n.Stop()

	_, js = connectNATS(t, NATSOptions{Dir: dir, Token: "odd,to:k@n/"})
	stream, err := js.Stream(t.Context(), "runs")
	must(t, err)
	if msg, err := stream.GetMsg(t.Context(), 1); err != nil || string(msg.Data) != "kept" {
		t.Errorf("after a restart: %v, %v", msg, err)
	}
}

func TestNATSExplainsWhyItCannotStart(t *testing.T) {
	t.Parallel()
	_, err := StartNATS(NATSOptions{Dir: t.TempDir(), Port: takenPort(t)})
	wantError(t, err, "address already in use")

	file := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o600))
	_, err = StartNATS(NATSOptions{Dir: file})
	wantError(t, err, "JetStream")

	_, err = StartNATS(NATSOptions{})
	wantError(t, err, "no directory")
}
