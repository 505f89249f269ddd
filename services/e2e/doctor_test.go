package e2e

import (
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
)

func TestDoctor(t *testing.T) {
	t.Parallel()
	home := "HOME=" + t.TempDir()
	env := append(modeltest.New(t, obliging).Env("openai"), home)
	up, _, _ := startUp(t, env, filepath.Join(t.TempDir(), "it's data"))
	well := launch(t, env, belfry(t), "doctor")
	if well.exitCode(t) != 0 || len(regexp.MustCompile(`(?m)^(database|clock|bus|key|model|sandbox) +ok`).FindAllString(well.output(), -1)) != 6 {
		t.Error(well.output())
	}
	up.signal(syscall.SIGTERM)
	up.exitCode(t)

	overloaded := modeltest.New(t, func(modeltest.Request) modeltest.Response {
		return modeltest.Response{Status: http.StatusServiceUnavailable, Text: "come back later"}
	})
	ill := launch(t, append(overloaded.Env("openai"), home), belfry(t), "doctor", "--database-url=postgres://u:hunter2@127.0.0.1:0/d")
	if ill.exitCode(t) != 1 || strings.Count(ill.output(), "  failed  ") != 3 || !strings.Contains(ill.output(), "come back later") || strings.Contains(ill.output(), "hunter2") {
		t.Error(ill.output())
	}
}
