//go:build linux

package e2e

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/belfry-scheduler/belfry/services/internal/servertest"
)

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
