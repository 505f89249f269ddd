package sandbox

import (
	"context"
	"fmt"
	"math"
	"net"
	"os"
	"strconv"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// TestMain lets the test binary be the confined program, or an executor to kill.
func TestMain(m *testing.M) {
	if len(os.Args) == 4 && os.Args[1] == "attempt" {
		if err := attempt(os.Args[2], os.Args[3]); err != nil {
			fmt.Println(err)
			syscall.Exit(1)
		}
		syscall.Exit(0)
	}
	if len(os.Args) == 3 && os.Args[1] == "execute" {
		must(call(context.Background(), must(New(Options{})), Policy{Work: os.Args[2], Home: os.Args[2]}, "setsid sleep 600 & echo $! >pid; wait"))
		syscall.Exit(1)
	}
	m.Run()
}

func attempt(kind, address string) (err error) {
	socket := func(protocol int) (fd int) {
		fd, err = unix.Socket(unix.AF_INET, unix.SOCK_STREAM, protocol)
		return fd
	}
	switch kind {
	case "listen":
		_, err = net.Listen("tcp", address)
	case "mptcp":
		socket(unix.IPPROTO_MPTCP)
	case "fastopen":
		if fd := socket(0); err == nil {
			err = unix.Sendto(fd, []byte("x"), unix.MSG_FASTOPEN, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: must(strconv.Atoi(address))})
		}
	case "pair":
		_, err = unix.Socketpair(unix.AF_UNIX, must(strconv.Atoi(address)), 0)
	case "uring":
		_, _, err = unix.Syscall(unix.SYS_IO_URING_SETUP, 0, 0, 0)
	case "tcp", "udp", "unix":
		_, err = net.Dial(kind, address)
	default:
		err = attemptMore(kind, address)
	}
	return err
}

func TestNetwork(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	given, other := must(net.Listen("tcp", "127.0.0.1:0")), must(net.Listen("tcp", "127.0.0.1:0"))
	local, udp := must(net.Listen("unix", s.path("opt/socket"))), must(net.ListenPacket("udp", "127.0.0.1:0"))
	t.Cleanup(func() { s.check(given.Close(), other.Close(), local.Close(), udp.Close()) })
	s.check(copySelf(s.path("opt/program")), os.Chmod(s.path("opt/socket"), 0o777))
	port := func(l net.Listener) uint16 { return uint16(l.Addr().(*net.TCPAddr).Port) }
	try := func(kind string, address any) string {
		return fmt.Sprint("$TOP/opt/program attempt ", kind, " ", address)
	}
	// The race detector maps terabytes.
	s.sandbox.limits.MemoryBytes = math.MaxUint64

	const denied = "permission denied"
	s.refuses(try("tcp", given.Addr()), denied)
	s.refuses(try("uring", 0), "not implemented")
	s.allows(try("pair", unix.SOCK_STREAM))

	s.policy.ConnectPorts = []uint16{port(given)}
	s.allows(try("tcp", given.Addr()))
	for _, command := range []string{
		try("tcp", other.Addr()), try("fastopen", port(other)), try("mptcp", 0), try("udp", udp.LocalAddr()),
		try("unix", local.Addr()), try("pair", unix.SOCK_DGRAM), try("listen", "127.0.0.1:0"),
	} {
		s.refuses(command, denied)
	}

	s.policy.ConnectPorts, s.policy.AllowBind = []uint16{dnsPort}, true
	s.allows(try("listen", "127.0.0.1:0"))
	s.allows(try("udp", udp.LocalAddr()))
	s.refuses(try("tcp", given.Addr()), denied)
}
