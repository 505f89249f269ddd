package unit

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const systemdName = "belfry.service"

const systemdUnit = `# Written by "belfry service install". Make changes with "systemctl edit", so that they last.
[Unit]
Description=Belfry, a scheduler
%s
[Service]
Type=exec
%sExecStart=%s
Restart=on-failure
RestartSec=5
# Belfry exits with 2 for a wrong setting, which another start would not mend.
RestartPreventExitStatus=2
# Only Belfry is signalled. It lets its runs finish, and needs its database until then. Even if it is
# killed, its supervisors end their commands and PostgreSQL shuts down, for which they must stay alive.
KillMode=process
TimeoutStopSec=%.0f
# A command that runs out of memory fails its own run, and not the service.
OOMPolicy=continue
# Options such as SystemCallFilter, RestrictNamespaces and ProtectProc are left out, because they break the sandbox of agents.

[Install]
WantedBy=%s
`

type systemd struct {
	dir  string
	user bool
}

func (s systemd) File() string { return filepath.Join(s.dir, systemdName) }

func (s systemd) Logs() string {
	if s.user {
		return "journalctl --user-unit belfry"
	}
	return "journalctl --unit belfry"
}

func (s systemd) systemctl(ctx context.Context, commands ...string) error {
	for _, command := range commands {
		args := strings.Fields(command)
		if s.user {
			args = append([]string{"--user"}, args...)
		}
		if _, err := run(ctx, "systemctl", args...); err != nil {
			return err
		}
	}
	return nil
}

func (s systemd) text(u Unit) string {
	words := make([]string, len(u.Command))
	for i, word := range u.Command {
		word = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%", "\n", `\n`).Replace(word)
		if i > 0 {
			// Variables are expanded in the arguments, and not in the program's path.
			word = strings.ReplaceAll(word, "$", "$$")
		}
		words[i] = `"` + word + `"`
	}
	// Without a User, a system's service has no HOME.
	order, user, target := "Wants=network-online.target\nAfter=network-online.target\n", "User=root\n", "multi-user.target"
	if s.user {
		order, user, target = "", "", "default.target"
	}
	return fmt.Sprintf(systemdUnit, order, user, strings.Join(words, " "), u.StopTimeout.Seconds(), target)
}

func (s systemd) Install(ctx context.Context, u Unit) (advice string, err error) {
	if err := s.systemctl(ctx, "show --property=Version"); err != nil {
		return "", fmt.Errorf("systemd does not answer: %w", err)
	}
	if err := write(s.File(), s.text(u)); err != nil {
		return "", err
	}
	if err := s.systemctl(ctx, "daemon-reload", "enable "+systemdName, "restart "+systemdName); err != nil || !s.user {
		return "", err
	}
	if _, refused := run(ctx, "loginctl", "--no-ask-password", "enable-linger"); refused != nil {
		advice = "Belfry will stop when you log out. To have it run from boot on, run: sudo loginctl enable-linger $USER"
	}
	return advice, nil
}

func (s systemd) Uninstall(ctx context.Context) error {
	if err := s.systemctl(ctx, "disable --now "+systemdName); err != nil {
		return err
	}
	if err := os.Remove(s.File()); err != nil {
		return err
	}
	return s.systemctl(ctx, "daemon-reload")
}

func (s systemd) Running(ctx context.Context) bool {
	return s.systemctl(ctx, "is-active --quiet "+systemdName) == nil
}
