package e2e

import (
	"io"
	"mime"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"google.golang.org/protobuf/types/known/fieldmaskpb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
)

// A step is a block of commands, with the block of text after it if there is one.
var tutorialStep = regexp.MustCompile("(?s)```sh\n(.*?)```\n(?:\n```text\n(.*?)\n```)?")

// The tutorial's commands run as they are written, but with servers on loopback in place of the sites that they name.
func TestTheTutorialWorks(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	var heard string
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		heard += must(new(mime.WordDecoder).DecodeHeader(r.Header.Get("Title"))) + string(must(io.ReadAll(r.Body))) + "\n"
		_, _ = io.WriteString(w, "<html><body><p>go1.26 is out.</p>")
	}))
	defer site.Close()

	steps := tutorialStep.FindAllStringSubmatch(string(must(os.ReadFile("../../docs/tutorial.md"))), -1)
	if steps[0][1] != "belfry up\n" {
		t.Fatalf("the first step is %q", steps[0][1])
	}
	dataDir, bin, folder := filepath.Join(t.TempDir(), "data"), t.TempDir(), t.TempDir()
	model := modeltest.New(t, func(modeltest.Request) modeltest.Response { return modeltest.Response{Text: "It lists releases."} })
	_, c, _ := startUp(t, append(model.Env("anthropic"), "HOME="+t.TempDir()), dataDir)
	must(c.Admin.UpdateSettings(t.Context(), &pb.UpdateSettingsRequest{
		Settings: &pb.Settings{PrivateHosts: []string{site.Listener.Addr().String()}}, UpdateMask: &fieldmaskpb.FieldMask{Paths: []string{"private_hosts"}},
	}))
	if err := os.Symlink(belfry(t), filepath.Join(bin, "belfry")); err != nil {
		t.Fatal(err)
	}

	for _, step := range steps[1:] {
		shell := exec.Command("sh", "-ec", regexp.MustCompile(`https://[^/]+`).ReplaceAllString(step[1], site.URL))
		shell.Dir, shell.Env = folder, []string{"PATH=" + bin + ":" + os.Getenv("PATH"), "HOME=" + folder, "BELFRY_DATA_DIR=" + dataDir, "GORACE=atexit_sleep_ms=0"}
		said, err := shell.CombinedOutput()
		want := regexp.MustCompile("(?s)" + regexp.MustCompile(`\s*…\s*`).ReplaceAllString(regexp.QuoteMeta(step[2]), ".*"))
		if err != nil || !want.Match(said) {
			t.Fatalf("%s\nended with %v, and said\n%s\nbut the tutorial has\n%s", step[1], err, said, step[2])
		}
		for command, news := range map[string]string{"mv notes away": "exited with code", "mv away notes": "works again"} {
			servertest.Await(t, "the phone to hear: "+news, func() bool {
				mu.Lock()
				defer mu.Unlock()
				return !strings.Contains(step[1], command) || strings.Contains(heard, news)
			})
		}
	}
}
