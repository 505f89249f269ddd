package e2e

import (
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/belfry-scheduler/belfry/services/internal/servertest"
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

// A natsCluster is three servers. Clients and peers alike reach each through a proxy, so none needs a fixed port.
type natsCluster struct {
	t     *testing.T
	name  string
	nodes [3]struct {
		server         *server.Server
		dir            string
		clients, peers *proxy
	}
}

func newNATSCluster(t *testing.T, dir string) *natsCluster {
	t.Helper()
	c := &natsCluster{t: t, name: rand.Text()}
	for i := range c.nodes {
		c.nodes[i].dir, c.nodes[i].clients, c.nodes[i].peers = filepath.Join(dir, strconv.Itoa(i)), newProxy(t), newProxy(t)
	}
	c.start(0, 1, 2)
	t.Cleanup(func() { c.stop(0, 1, 2) })
	return c
}

func (c *natsCluster) url() string {
	var urls []string
	for _, node := range c.nodes {
		urls = append(urls, "nats://"+node.clients.addr())
	}
	return strings.Join(urls, ",")
}

func (c *natsCluster) start(nodes ...int) {
	c.t.Helper()
	var routes []*url.URL
	for _, node := range c.nodes {
		routes = append(routes, &url.URL{Scheme: "nats", Host: node.peers.addr()})
	}
	for _, i := range nodes {
		node := &c.nodes[i]
		node.server = must(server.NewServer(&server.Options{
			ServerName: strconv.Itoa(i), Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: node.dir, NoSigs: true,
			Routes:  routes,
			Cluster: server.ClusterOpts{Name: c.name, Host: "127.0.0.1", Port: server.RANDOM_PORT, NoAdvertise: true, Advertise: node.peers.addr()},
		}))
		node.server.Start()
		servertest.Await(c.t, fmt.Sprintf("NATS server %d", i), func() bool { return node.server.Addr() != nil && node.server.ClusterAddr() != nil })
		node.clients.aim(node.server.Addr().String())
		node.peers.aim(node.server.ClusterAddr().String())
	}
}

func (c *natsCluster) stop(nodes ...int) {
	for _, i := range nodes {
		node := &c.nodes[i]
		node.clients.aim("")
		node.peers.aim("")
		node.server.Shutdown()
		node.server.WaitForShutdown()
	}
}

func (c *natsCluster) wipe() {
	c.t.Helper()
	for _, node := range c.nodes {
		if err := os.RemoveAll(node.dir); err != nil {
			c.t.Fatal(err)
		}
	}
}
