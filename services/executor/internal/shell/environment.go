package shell

import (
	"cmp"
	"maps"
	"os"
	"os/user"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/belfry-scheduler/belfry/services/executor/internal/runner"
)

const (
	defaultShell = "/bin/sh"
	defaultPath  = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
)

// account comes from the system's list of users, and not from the server's
// environment. In a container, the executor's user ID may not be listed.
var account = sync.OnceValue(func() *user.User {
	id := strconv.Itoa(os.Getuid())
	if listed, err := user.LookupId(id); err == nil {
		return listed
	}
	return &user.User{Username: id}
})

type variables map[string]string

// environment returns all that a command finds in its own.
func environment(job runner.Job, dir string, secrets map[string]string) variables {
	env := variables{
		"PATH": defaultPath, "LANG": "C.UTF-8",
		"HOME": cmp.Or(account().HomeDir, dir), "USER": account().Username, "LOGNAME": account().Username,
	}
	maps.Copy(env, job.Task.Shell.Env)
	for variable, secret := range job.Task.Shell.Secrets {
		env[variable] = secrets[secret]
	}
	env["SHELL"] = cmp.Or(env["SHELL"], defaultShell)
	env["BELFRY_RUN_ID"], env["BELFRY_TASK_ID"], env["BELFRY_SCHEDULED_FOR"] = job.RunID.String(), job.TaskID.String(), ""
	if !job.ScheduledFor.IsZero() {
		env["BELFRY_SCHEDULED_FOR"] = job.ScheduledFor.UTC().Format(time.RFC3339)
	}
	return env
}

func (v variables) list() (env []string) {
	for _, name := range slices.Sorted(maps.Keys(v)) {
		env = append(env, name+"="+v[name])
	}
	return env
}
