package e2e

import (
	"io"
	"net"
	"net/url"
	"sync"
	"testing"
)

// A proxy passes connections on, until they are cut. Its address outlasts the server behind it.
type proxy struct {
	listener net.Listener
	// silence is locked while nothing passes. Unlike a cut, that tells neither end.
	silence sync.RWMutex

	mu     sync.Mutex
	target string
	open   map[net.Conn]bool
}

func newProxy(t *testing.T) *proxy {
	t.Helper()
	p := &proxy{listener: must(net.Listen("tcp", "127.0.0.1:0")), open: map[net.Conn]bool{}}
	t.Cleanup(func() { _ = p.listener.Close(); p.aim("") })
	go func() {
		for {
			conn, err := p.listener.Accept()
			if err != nil {
				return
			}
			go p.pass(conn)
		}
	}()
	return p
}

func (p *proxy) addr() string { return p.listener.Addr().String() }

// aim cuts every connection, and sends later ones to target, or nowhere if that is empty. It returns the old target.
func (p *proxy) aim(target string) (old string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	old, p.target = p.target, target
	for conn := range p.open {
		_ = conn.Close()
	}
	clear(p.open)
	return old
}

// behind returns a URL that leads through a new proxy.
func behind(t *testing.T, address string) (string, *proxy) {
	t.Helper()
	u, p := must(url.Parse(address)), newProxy(t)
	p.aim(u.Host)
	u.Host = p.addr()
	return u.String(), p
}

// hush lets nothing through a proxy until the result is called.
func (p *proxy) hush(t *testing.T) (resume func()) {
	p.silence.Lock()
	resume = sync.OnceFunc(p.silence.Unlock)
	t.Cleanup(resume)
	return resume
}

func (p *proxy) pass(client net.Conn) {
	defer client.Close()
	p.mu.Lock()
	target := p.target
	p.open[client] = true
	p.mu.Unlock()
	if target == "" {
		return
	}
	upstream, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(gated{upstream, &p.silence}, client)
		_ = upstream.Close()
	}()
	_, _ = io.Copy(gated{client, &p.silence}, upstream)
}

// gated is a writer that waits for as long as its gate is locked.
type gated struct {
	to   io.Writer
	gate *sync.RWMutex
}

func (g gated) Write(data []byte) (int, error) {
	g.gate.RLock()
	defer g.gate.RUnlock()
	return g.to.Write(data)
}
