package sandbox

import (
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/netip"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// proxyOnly greets those who connect to the proxy's address, and refuses the rest.
type proxyOnly struct{}

func (proxyOnly) Route(to netip.AddrPort) func(net.Conn) {
	if to != ProxyAddress {
		return nil
	}
	return func(conn net.Conn) {
		defer conn.Close()
		_, _ = io.WriteString(conn, "from the proxy")
	}
}

func TestEachLandlockVersion(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	server := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = server.Close() })
	s.check(copySelf(s.path("opt/program")), os.Chmod(s.path("opt/public"), 0o666), os.Chmod(s.path("elsewhere"), 0o666))
	s.sandbox.limits.MemoryBytes = math.MaxUint64
	const try, denied = "$TOP/opt/program attempt ", "permission denied"

	for ; s.sandbox.abi > 0; s.sandbox.abi = min(s.sandbox.abi, len(versions)) - 1 {
		t.Logf("version %d", s.sandbox.abi)
		s.policy.Network, s.policy.AllowBind, s.policy.ConnectPorts = proxyOnly{}, false, nil
		s.allows("mkdir -p d && echo long >f && echo b >f && truncate -s 1 f && mv f d/ && test $(cat d/f) = b")
		if got := s.allows(try + "read " + ProxyAddress.String()); got != "from the proxy" {
			t.Errorf("the proxy said %q", got)
		}
		for _, command := range []string{
			"cat $TOP/elsewhere", ": >$TOP/opt/public", try + "truncate $TOP/elsewhere",
			try + fmt.Sprint("open-", unix.O_RDONLY, " $TOP/opt/public"), try + fmt.Sprint("open-", unix.O_ACCMODE, " $TOP/elsewhere"),
			try + "tcp " + server.Addr().String(), try + "udp " + server.Addr().String(), try + "listen 127.0.0.1:0",
		} {
			s.refuses(command, denied)
		}
		for _, file := range []string{"elsewhere", "opt/public"} {
			if got := string(must(os.ReadFile(s.path(file)))); got != "content" {
				t.Fatalf("%s became %q", file, got)
			}
		}

		s.policy.Network, s.policy.AllowBind = nil, true
		s.refuses(try+"tcp "+server.Addr().String(), denied)

		s.policy.Network, s.policy.ConnectPorts = proxyOnly{}, []uint16{must(netip.ParseAddrPort(server.Addr().String())).Port()}
		output, err := call(t.Context(), s.sandbox, s.policy, try+"tcp "+server.Addr().String()+" && "+try+"read "+ProxyAddress.String(), "TOP="+s.top)
		if s.sandbox.abi >= tcpABI && output != "from the proxy" || s.sandbox.abi < tcpABI && !strings.Contains(fmt.Sprint(err), "Linux 6.7") {
			t.Errorf("with a port allowed, got %q, %v", output, err)
		}
	}
}

// attemptMore is the confined side of TestEachLandlockVersion.
func attemptMore(kind, target string) error {
	var mode int
	if _, err := fmt.Sscanf(kind, "open-%d", &mode); err == nil {
		_, err = unix.Open(target, mode|unix.O_TRUNC, 0)
		return err
	}
	switch kind {
	case "truncate":
		return unix.Truncate(target, 0)
	case "read":
		conn, err := net.Dial("tcp", target)
		if err == nil {
			_, err = io.Copy(os.Stdout, conn)
		}
		return err
	}
	return errors.ErrUnsupported
}

func FuzzParseSockaddr(f *testing.F) {
	f.Add([]byte{unix.AF_INET, 0, 0, 80, 127, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0})
	f.Fuzz(func(t *testing.T, raw []byte) {
		if to, err := parseSockaddr(raw); to.IsValid() != (err == nil) {
			t.Errorf("got %v, %v", to, err)
		}
	})
}
