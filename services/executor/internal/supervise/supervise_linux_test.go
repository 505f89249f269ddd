package supervise

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func script(text string) Command {
	return Command{Path: "/bin/sh", Args: []string{"-c", text}, Env: []string{"PATH=/usr/bin:/bin"}}
}

// converse starts a script, with pipes to its standard input and from its standard output.
func converse(t *testing.T, text string) (*Process, io.WriteCloser, *bufio.Reader) {
	t.Helper()
	theirIn, in, inErr := os.Pipe()
	out, theirOut, outErr := os.Pipe()
	if inErr != nil || outErr != nil {
		t.Fatal(inErr, outErr)
	}
	defer theirIn.Close()
	defer theirOut.Close()
	command := script(text)
	command.Stdin, command.Stdout = theirIn, theirOut
	p, err := Start(command)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { p.Stop(0); in.Close(); out.Close() })
	return p, in, bufio.NewReader(out)
}

func readPID(t *testing.T, out io.Reader) (pid int) {
	t.Helper()
	if _, err := fmt.Fscanln(out, &pid); err != nil {
		t.Fatal(err)
	}
	return pid
}

func wantExit(t *testing.T, p *Process, want Exit) {
	t.Helper()
	if exit, err := p.Wait(); exit.Code != want.Code || exit.Signal != want.Signal || err != nil {
		t.Errorf("got %+v, %v; want %+v", exit, err, want)
	}
}

func TestPipesStayOpenAndCloseWithTheCommand(t *testing.T) {
	t.Parallel()
	p, in, out := converse(t, `read a; echo "got $a"; exec >&-; read b; exit $b`)
	fmt.Fprintln(in, "one")
	if answer, err := io.ReadAll(out); string(answer) != "got one\n" || err != nil {
		t.Errorf("got %q, %v", answer, err)
	}
	fmt.Fprintln(in, 7)
	wantExit(t, p, Exit{Code: 7})
}

func TestStopReachesEveryProcess(t *testing.T) {
	t.Parallel()
	const sleeper = `sh -c 'echo $$; exec sleep 600'`
	for name, c := range map[string]struct {
		script string
		grace  time.Duration
		want   Exit
	}{
		"in the group":     {sleeper + " & wait", time.Hour, Exit{Code: 143, Signal: syscall.SIGTERM}},
		"in a new session": {"setsid " + sleeper + " & wait", time.Hour, Exit{Code: 143, Signal: syscall.SIGTERM}},
		"deaf to SIGTERM":  {"trap '' TERM; (setsid " + sleeper + " &); sleep 600", 50 * time.Millisecond, Exit{Code: 137, Signal: syscall.SIGKILL}},
		"with no grace":    {"exec " + sleeper, 0, Exit{Code: 137, Signal: syscall.SIGKILL}},
		"stopped":          {`sh -c 'kill -STOP $PPID; echo $PPID'; sleep 600`, time.Hour, Exit{Code: 143, Signal: syscall.SIGTERM}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, _, out := converse(t, c.script)
			pid := readPID(t, out)
			p.Stop(c.grace)
			wantExit(t, p, c.want)
			if syscall.Kill(pid, 0) == nil {
				t.Errorf("process %d is left", pid)
			}
		})
	}
}

func TestAStoppedScriptDoesNotGoOn(t *testing.T) {
	t.Parallel()
	for range 20 {
		p, _, out := converse(t, `for i in 1 2 3 4 5 6 7 8; do setsid sleep 600 & done; setsid sh -c 'echo $$; exec sleep 600'; echo went on`)
		readPID(t, out)
		p.Stop(time.Second)
		wantExit(t, p, Exit{Code: 143, Signal: syscall.SIGTERM})
		if rest, _ := io.ReadAll(out); len(rest) > 0 {
			t.Fatalf("the script %s", rest)
		}
	}
}

func TestAKilledSupervisorIsAnErrorAndTakesTheGroupAlong(t *testing.T) {
	t.Parallel()
	p, _, out := converse(t, "sleep 600 & echo $!; wait")
	readPID(t, out)
	if err := p.supervisor.process.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	if _, err := p.Wait(); err == nil || !strings.Contains(err.Error(), "killed") {
		t.Errorf("got %v", err)
	}
	// The pipe ends only when sleep has.
	if _, err := io.ReadAll(out); err != nil {
		t.Error(err)
	}
}

func TestTheCommandGetsNothingOfTheSupervisors(t *testing.T) {
	t.Parallel()
	// Unlike the files that Go opens, a duplicate is inherited.
	inherited, err := syscall.Dup(syscall.Stderr)
	if err != nil {
		t.Fatal(err)
	}
	defer syscall.Close(inherited)
	var out strings.Builder
	command := script(`ls /proc/$$/fd; cat /proc/$PPID/environ | tr '\0' '\n'; echo "[$GOMAXPROCS]"`)
	command.Stdout = &out
	p, err := Start(command)
	if err != nil {
		t.Fatal(err)
	}
	wantExit(t, p, Exit{})
	// Only root can read a supervisor's environment.
	want := "0\n1\n2\n[]\n"
	if os.Geteuid() == 0 {
		want = "0\n1\n2\nGOMAXPROCS=1\n[]\n"
	}
	if out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

func TestAMissingProgramIsNamed(t *testing.T) {
	t.Parallel()
	if _, err := Start(Command{Path: "/no/such/program"}); err == nil || !strings.Contains(err.Error(), "/no/such/program") {
		t.Errorf("got %v", err)
	}
}

func FuzzParseStat(f *testing.F) {
	f.Add("sh")
	f.Add(") R 1 1 (\n")
	f.Fuzz(func(t *testing.T, name string) {
		parseStat(7, []byte(name))
		if got, ok := parseStat(7, []byte("7 ("+name+") S 8 9 10 0 -1\n")); !ok || got != (process{7, 8, 9, name}) {
			t.Errorf("got %+v, %t", got, ok)
		}
	})
}

// It is not parallel, so that no other test takes the idle supervisor.
func TestASupervisorServesTheNextCommandAfresh(t *testing.T) {
	var first, second strings.Builder
	command := script(`echo $PPID; setsid sleep 600 & umask 077; ulimit -n 64`)
	command.Stdout, command.KillLeftovers, command.Env = &first, true, append(command.Env, "SECRET=1")
	command.Limits = Limits{Deadline: time.Now().Add(time.Second)}
	earlier, err := Start(command)
	if err != nil {
		t.Fatal(err)
	}
	wantExit(t, earlier, Exit{})

	command = script(`echo $PPID; sleep 1.1; [ -z "$SECRET" ] && [ $(umask) != 0077 ] && [ $(ulimit -n) != 64 ] && [ $(ls /proc/self/fd | wc -l) = 4 ]`)
	command.Stdout = &second
	later, err := Start(command)
	if err != nil {
		t.Fatal(err)
	}
	// Neither this nor the earlier deadline may reach the later command.
	earlier.Stop(0)
	if exit, err := later.Wait(); exit.Code != 0 || exit.Stopped != 0 || err != nil || first.String() != second.String() {
		t.Errorf("got %+v, %v, under the supervisors %q and %q", exit, err, first.String(), second.String())
	}

	if err := later.supervisor.process.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	if err := unix.Waitid(unix.P_PID, later.supervisor.process.Process.Pid, nil, unix.WEXITED|unix.WNOWAIT, nil); err != nil {
		t.Fatal(err)
	}
	afterDeath, err := Start(script("exit 3"))
	if err != nil {
		t.Fatal(err)
	}
	wantExit(t, afterDeath, Exit{Code: 3})
}

func outputOf(t *testing.T, text string) string {
	t.Helper()
	var out strings.Builder
	command := script(text)
	command.Stdout = &out
	p, err := Start(command)
	if err != nil {
		t.Fatal(err)
	}
	wantExit(t, p, Exit{})
	return out.String()
}

// It is not parallel, so that each command would get the supervisor of the one before.
func TestWhatACommandDoesToItsSupervisorReachesNoOther(t *testing.T) {
	const inherited = `nice; ionice; chrt -p $$ | cut -d: -f2; grep Cpus_allowed: /proc/self/status; cat /proc/self/limits /proc/self/oom_score_adj`
	want := outputOf(t, inherited)
	for _, change := range []string{
		`renice -n 19 -p $PPID`,
		`ionice -c 3 -p $PPID`,
		`chrt --batch -p 0 $PPID`,
		`taskset -cp $(taskset -cp $$ | grep -o '[0-9]*$') $PPID`,
		`prlimit --pid $PPID --fsize=1000`,
		`[ $(id -u) != 0 ] || echo 1000 >/proc/$PPID/oom_score_adj`,
	} {
		outputOf(t, change)
		if got := outputOf(t, inherited); got != want {
			t.Fatalf("after %q, a command got\n%s\nwant\n%s", change, got, want)
		}
	}
}
