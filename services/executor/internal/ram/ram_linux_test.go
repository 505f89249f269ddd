package ram

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/belfry-scheduler/belfry/services/executor/internal/supervise"
)

func files(namesAndTexts ...string) fstest.MapFS {
	root := fstest.MapFS{}
	for i := 0; i < len(namesAndTexts); i += 2 {
		root[namesAndTexts[i]] = &fstest.MapFile{Data: []byte(namesAndTexts[i+1])}
	}
	return root
}

func TestFindTakesTheLowestLimitAndLeavesOutTheCache(t *testing.T) {
	t.Parallel()
	for want, root := range map[[2]uint64]fstest.MapFS{
		{800, 30}: files("proc/self/cgroup", "0::/pod/box\n", "sys/fs/cgroup/pod/box/memory.max", "max\n", "sys/fs/cgroup/memory.max", "900\n",
			"sys/fs/cgroup/pod/memory.max", "800\n", "sys/fs/cgroup/pod/memory.stat", "anon 10\nfile 500\nshmem 20\nanon_thp 7\n"),
		{700, 3}: files("proc/self/cgroup", "5:cpu:/other\n4:memory:/docker/abc\n0::/\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes", "700\n", "sys/fs/cgroup/memory/memory.stat", "rss 9\ntotal_cache 500\ntotal_rss 1\ntotal_shmem 2\n"),
	} {
		cgroup := Find(root)
		if used, err := cgroup.used(); [2]uint64{cgroup.Limit, used} != want {
			t.Errorf("got %d of %d, %v; want %v", used, cgroup.Limit, err, want)
		}
	}
	for _, root := range []fstest.MapFS{files(), files("proc/self/cgroup", "4:memory:/\n", "sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n")} {
		if limit := Find(root).Limit; limit != 0 {
			t.Errorf("got a limit of %d", limit)
		}
	}
}

func FuzzCgroupFiles(f *testing.F) {
	f.Add("0::/../..\n", "100", "anon 1\n")
	f.Fuzz(func(t *testing.T, memberships, limit, stat string) {
		cgroup := Find(files("proc/self/cgroup", memberships, "sys/fs/cgroup/memory.max", limit, "sys/fs/cgroup/memory.stat", stat, "memory.max", "1"))
		if cgroup.Limit == 0 {
			return
		}
		if _, _ = cgroup.used(); cgroup.dir != version2.mount {
			t.Errorf("found %s", cgroup.dir)
		}
	})
}

// hold starts a command whose processes each keep about 8 MiB, and that exits with 0 when it is released.
func hold(t *testing.T, processes int) (p *supervise.Process, release func()) {
	t.Helper()
	in, toIn, _ := os.Pipe()
	fromOut, out, _ := os.Pipe()
	script := fmt.Sprintf(`exec 3<&0; for i in $(seq %d); do (kept=$(seq 1200000); echo; read _ <&3) & done; wait`, processes)
	p, err := supervise.Start(supervise.Command{Path: "/bin/sh", Args: []string{"-c", script}, Env: []string{"PATH=/usr/bin:/bin"}, Stdin: in, Stdout: out})
	if err != nil {
		t.Fatal(err)
	}
	for range processes {
		_, _ = fromOut.Read(make([]byte, 1))
	}
	return p, func() { toIn.Close() }
}

// idleSupervisor returns the process ID of a supervisor whose command has ended.
func idleSupervisor(t *testing.T) (pid int) {
	t.Helper()
	var out strings.Builder
	p, err := supervise.Start(supervise.Command{Path: "/bin/sh", Args: []string{"-c", "echo $PPID"}, Stdout: &out})
	if err == nil {
		_, err = p.Wait()
	}
	if err == nil {
		_, err = fmt.Sscan(out.String(), &pid)
	}
	if err != nil {
		t.Fatal(err)
	}
	return pid
}

func TestTheCommandWithTheMostInAllItsProcessesIsKilled(t *testing.T) {
	t.Parallel()
	const limit = 256 << 20
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "memory.stat"), fmt.Append(nil, "anon ", limit/10*9), 0o600); err != nil {
		t.Fatal(err)
	}
	modest, release := hold(t, 1)
	greedy, releaseGreedy := hold(t, 10)
	defer releaseGreedy()
	idle := idleSupervisor(t)
	cgroup, log := Cgroup{Limit: limit, root: os.DirFS(dir), dir: ".", held: version2.held}, slog.New(slog.DiscardHandler)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	go cgroup.Watch(ctx, 4, log)

	if exit, err := greedy.Wait(); exit.Stopped != supervise.OutOfMemory {
		t.Errorf("the greedy command: %+v, %v", exit, err)
	}
	if syscall.Kill(idle, 0) == nil {
		t.Error("a command was killed while an idle supervisor still held memory")
	}
	if held := supervise.KillLargest(cgroup.Share(4), 0); held != 0 {
		t.Errorf("a command was killed for %d bytes, within its share", held)
	}
	release()
	if exit, err := modest.Wait(); exit.Stopped != 0 || exit.Code != 0 {
		t.Errorf("the modest command: %+v, %v", exit, err)
	}
}

func TestWhoIsSpared(t *testing.T) {
	t.Parallel()
	type use struct{ all, base uint64 }
	for used, want := range map[use]string{
		{1400, 0}: "300 false", {1401, 0}: "300 true", {1501, 0}: "0 true",
		// Other programs keep the cgroup nearly full, which the death of a small command would not change.
		{1530, 1520}: "300 true", {1596, 1520}: "0 true",
	} {
		if got := fmt.Sprint(Cgroup{Limit: 1600}.spared(used.all, used.base, 4)); got != want {
			t.Errorf("with %+v, got %s; want %s", used, got, want)
		}
	}
}
