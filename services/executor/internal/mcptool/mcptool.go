// Package mcptool offers the tools of a Model Context Protocol server to an agent.
package mcptool

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/belfry-scheduler/belfry/services/executor/internal/runlog"
	"github.com/belfry-scheduler/belfry/services/executor/internal/supervise"
	"github.com/belfry-scheduler/belfry/services/executor/internal/tool"
	"github.com/belfry-scheduler/belfry/services/internal/netguard"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

const (
	dialTimeout = 30 * time.Second
	// startTimeout leaves npx or uvx the time to download a server.
	startTimeout    = 3 * time.Minute
	callTimeout     = 10 * time.Minute
	maxMessageBytes = 16 << 20
	maxErrorBytes   = 4 << 10
)

var validName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,32}$`)

// A Server has either a Command, and speaks over stdio, or a URL, and speaks streamable HTTP or the older SSE transport.
type Server struct {
	Name    string
	Command []string
	Env     map[string]string
	// Home is the command's HOME, which outlasts it. Without one it gets an empty folder.
	Home string
	// Limits are for the supervisor of the command.
	Limits supervise.Limits
	// Credential is the whole value of Header, which is Authorization by default.
	URL, Header, Credential string
	// Token, if set, returns the access token for a request. It is told of one that the server has rejected.
	Token func(ctx context.Context, rejected string) (string, error)
	Guard netguard.Guard
}

// A Session is a run's use of a server. It connects again if the server exits, or forgets
// the session. It is safe for concurrent use, and makes one call at a time.
type Session struct {
	// Tools are those that the server had at the start, in the order of their names.
	Tools []tool.Tool
	// LeftOut has a sentence for each of the server's tools that cannot work.
	LeftOut []string
	// Instructions is what the server says about using its tools.
	Instructions string

	server Server

	// calling guards connection.
	calling    sync.Mutex
	connection *connection

	// masking guards the mask, which grows with each access token.
	masking sync.Mutex
	tokens  []string
	secrets runlog.Mask

	abandoned atomic.Bool
	// closed ends the call in flight, for which the SDK's Close would wait.
	closed context.Context
	cancel context.CancelFunc
}

// Connect starts or reaches a server and lists its tools. ctx bounds only that. The caller must call Close, and names the server in any error.
func Connect(ctx context.Context, server Server) (*Session, error) {
	s := &Session{server: server}
	s.secrets = s.newMask()
	s.closed, s.cancel = context.WithCancel(context.Background())
	if err := s.open(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Session) open(ctx context.Context) (err error) {
	switch {
	case !validName.MatchString(s.server.Name):
		return errors.New("the name is not 1 to 32 letters, digits, _ and -")
	case (len(s.server.Command) == 0) == (s.server.URL == ""):
		return errors.New("it needs either a command or a URL")
	case s.server.URL != "":
		if err := checkEndpoint(s.server); err != nil {
			return err
		}
	}
	if s.connection, err = s.connect(ctx); err != nil {
		return err
	}
	c := s.connection
	hello := c.client.InitializeResult()
	if s.Instructions = s.show(strings.TrimSpace(hello.Instructions), maxDescriptionBytes); hello.Capabilities == nil || hello.Capabilities.Tools == nil {
		return nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, dialTimeout, fmt.Errorf("no list of tools within %v", dialTimeout))
	defer cancel()
	defer context.AfterFunc(ctx, func() { c.link.close() })()
	if err := s.list(ctx); err != nil {
		return fmt.Errorf("%w%s", s.masked(ctx, err), c.close())
	}
	return nil
}

// Abandon makes sure that a server which is no longer to be used gets no further request, not even Close's, which has the credential.
func (s *Session) Abandon() { s.abandoned.Store(true) }

// Close ends the session and any call in flight. It returns once a stdio server's processes are gone.
func (s *Session) Close() {
	s.cancel()
	s.calling.Lock()
	defer s.calling.Unlock()
	if s.connection != nil {
		s.connection.close()
	}
}

// show masks before it cuts, so that no cut leaves half a secret.
func (s *Session) show(raw string, limit int) string {
	return text.Clip(text.Clean(s.mask().Text(raw)), limit)
}

func (s *Session) mask() runlog.Mask {
	s.masking.Lock()
	defer s.masking.Unlock()
	return s.secrets
}

// hide adds an access token to the mask.
func (s *Session) hide(token string) {
	s.masking.Lock()
	defer s.masking.Unlock()
	if !slices.Contains(s.tokens, token) {
		s.tokens = append(s.tokens, token)
		s.secrets = s.newMask()
	}
}

func (s *Session) newMask() runlog.Mask {
	return runlog.IntegrationMask(s.server.Credential, s.server.URL, s.server.variables(), s.tokens...)
}
