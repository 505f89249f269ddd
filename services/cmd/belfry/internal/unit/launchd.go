package unit

import (
	"context"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const launchdLabel = "belfry"

// launchdJob sets AbandonProcessGroup so that launchd signals only Belfry, and ProcessType so that it does not delay Belfry's timers.
const launchdJob = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
	<key>Label</key><string>%s</string>
	<key>ProgramArguments</key><array>%s</array>
	<key>EnvironmentVariables</key><dict><key>HOME</key><string>%s</string></dict>
	<key>RunAtLoad</key><true/>
	<key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
	<key>ExitTimeOut</key><integer>%.0f</integer>
	<key>AbandonProcessGroup</key><true/>
	<key>ProcessType</key><string>Interactive</string>
	<key>StandardErrorPath</key><string>%s</string>
</dict>
</plist>
`

type launchd struct{ dir, domain, log string }

func (l launchd) File() string   { return filepath.Join(l.dir, launchdLabel+".plist") }
func (l launchd) Logs() string   { return l.log }
func (l launchd) target() string { return l.domain + "/" + launchdLabel }

func (l launchd) Install(ctx context.Context, u Unit) (advice string, err error) {
	var arguments strings.Builder
	for _, word := range u.Command {
		fmt.Fprintf(&arguments, "<string>%s</string>", html.EscapeString(word))
	}
	job := fmt.Sprintf(launchdJob, launchdLabel, &arguments, html.EscapeString(os.Getenv("HOME")), u.StopTimeout.Seconds(), html.EscapeString(l.log))
	if err := l.unload(ctx); err != nil {
		return "", err
	}
	if err := write(l.File(), job); err != nil {
		return "", err
	}
	if l.domain != "system" {
		advice = "Belfry runs while you are logged in."
	}
	_, err = run(ctx, "launchctl", "bootstrap", l.domain, l.File())
	return advice, err
}

// unload waits for the job to be gone, since bootout may return while it still drains.
func (l launchd) unload(ctx context.Context) error {
	loaded := func() bool { _, err := run(ctx, "launchctl", "print", l.target()); return err == nil }
	if !loaded() {
		return nil
	}
	if output, err := run(ctx, "launchctl", "bootout", l.target()); err != nil && !strings.Contains(output, "in progress") {
		return err
	}
	for loaded() {
		time.Sleep(250 * time.Millisecond)
	}
	return ctx.Err()
}

func (l launchd) Uninstall(ctx context.Context) error {
	if err := l.unload(ctx); err != nil {
		return err
	}
	return os.Remove(l.File())
}

func (l launchd) Running(ctx context.Context) bool {
	output, _ := run(ctx, "launchctl", "print", l.target()) // It fails for a job that is not loaded.
	return strings.Contains(output, "\n\tpid = ")
}
