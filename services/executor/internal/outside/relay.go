package outside

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	acp "github.com/coder/acp-go-sdk"
)

const (
	// maxLineBytes stays under the 10 MiB at which the SDK hangs up without saying why.
	maxLineBytes = 8 << 20
	// The SDK starts a goroutine for each request, however many are still unanswered.
	maxRequests, maxRequestBytes = 20_000, 128 << 20
)

var errGone = errors.New("exited before it answered")

// relay reads an agent's output to its end, and returns why it ended. It hands over each update
// before it reads on, so a fast agent waits for the database: the SDK would queue 1,024 and then
// hang up. Requests and responses go to the SDK, which is not told of the end, because it would then drop the last of them.
func relay(output io.Reader, sdk io.Writer, update func(acp.SessionUpdate)) error {
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, maxLineBytes)
	var requests, requestBytes int
	for lines.Scan() {
		var message struct {
			ID     *json.RawMessage
			Method string
			Params json.RawMessage
		}
		switch {
		case json.Unmarshal(lines.Bytes(), &message) != nil:
			// Some agents print a banner.
		case message.ID != nil:
			if requests, requestBytes = requests+1, requestBytes+len(lines.Bytes()); requests > maxRequests || requestBytes > maxRequestBytes {
				return fmt.Errorf("sent more than %d requests, or %d MiB of them", maxRequests, maxRequestBytes>>20)
			}
			if _, err := fmt.Fprintf(sdk, "%s\n", lines.Bytes()); err != nil {
				return errGone
			}
		case message.Method == acp.ClientMethodSessionUpdate:
			// The protocol gains kinds of update without a new version.
			var notification acp.SessionNotification
			if json.Unmarshal(message.Params, &notification) == nil {
				update(notification.Update)
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("sent a message of more than %d MiB", maxLineBytes>>20)
	}
	return errGone
}
