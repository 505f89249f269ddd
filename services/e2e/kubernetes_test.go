//go:build kubernetes

package e2e

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
)

// tool runs a program at the repository's root, with no way to find a real cluster.
func tool(t *testing.T, stdin string, args ...string) (string, error) {
	cmd := exec.Command(args[0], args[1:]...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stdin, cmd.Stderr = "../..", strings.NewReader(stdin), &stderr
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "TILT_DISABLE_ANALYTICS=1", "DO_NOT_TRACK=1"}
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%v: %w: %s", args, err, stderr.Bytes())
	}
	return string(out), err
}

func TestKubernetesTiltfile(t *testing.T) {
	t.Parallel()
	var result struct {
		Manifests []struct {
			Name         string
			ImageTargets []any
		}
	}
	if err := json.Unmarshal([]byte(must(tool(t, "", "tilt", "alpha", "tiltfile-result"))), &result); err != nil {
		t.Fatal(err)
	}
	var built []string
	for _, manifest := range result.Manifests {
		if len(manifest.ImageTargets) > 0 {
			built = append(built, manifest.Name)
		}
	}
	if slices.Sort(built); fmt.Sprint(built) != "[api dispatcher executor migrate notifier]" {
		t.Errorf("Tilt builds the image for %v", built)
	}
}

func TestKubernetesAcceptsBothOverlays(t *testing.T) {
	t.Parallel()
	etcd, peer, server, token := "http://"+unusedAddress(t), "http://"+unusedAddress(t), unusedAddress(t), rand.Text()
	launch(t, nil, "etcd", "--data-dir", t.TempDir(), "--listen-client-urls", etcd, "--advertise-client-urls", etcd,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer)
	cert, key := selfSigned(t)
	launch(t, nil, "kube-apiserver", "--etcd-servers", etcd, "--bind-address=127.0.0.1", "--secure-port", strings.TrimPrefix(server, "127.0.0.1:"),
		"--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24",
		"--tls-cert-file", cert, "--tls-private-key-file", key, "--token-auth-file", tempFile(t, token+",admin,admin,system:masters"),
		"--service-account-issuer=belfry-test", "--service-account-key-file", cert, "--service-account-signing-key-file", key)
	kubectl := func(stdin string, args ...string) error {
		_, err := tool(t, stdin, append([]string{"kubectl", "--server=https://" + server, "--certificate-authority", cert, "--token", token}, args...)...)
		return err
	}
	servertest.Await(t, "the API server", func() bool { return kubectl("", "get", "--raw=/readyz") == nil })
	if err := kubectl("", "apply", "--filename=k8s/base/namespace.yaml"); err != nil {
		t.Fatal(err)
	}

	dryRun := func(manifests string) error {
		return kubectl(manifests, "apply", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "--filename=-")
	}
	for _, overlay := range []string{"k8s/dev", "k8s/prod"} {
		manifests := must(tool(t, "", "kubectl", "kustomize", overlay))
		if err := dryRun(manifests); err != nil {
			t.Error(err)
		}
		for sound, broken := range map[string]string{"runAsNonRoot: true": "runAsNonRoot: false", "livenessProbe": "lifenessProbe"} {
			if dryRun(strings.ReplaceAll(manifests, sound, broken)) == nil {
				t.Errorf("the check lets %s through", broken)
			}
		}
	}
}

type (
	reference struct {
		Name     string
		Optional bool
	}
	container struct {
		Args    []string
		Env     []struct{ Name, Value string }
		EnvFrom []struct {
			ConfigMap reference `yaml:"configMapRef"`
			Secret    reference `yaml:"secretRef"`
		} `yaml:"envFrom"`
		Ports []struct {
			Name string
			Port int `yaml:"containerPort"`
		}
		Resources struct{ Requests, Limits map[string]string }
		Readiness struct {
			Get struct{ Path, Port string } `yaml:"httpGet"`
		} `yaml:"readinessProbe"`
	}
	object struct {
		Kind     string
		Metadata struct{ Name string }
		Data     map[string]string
		Spec     struct {
			Template struct {
				Spec struct {
					Grace      int `yaml:"terminationGracePeriodSeconds"`
					Containers []container
				}
			}
		}
	}
)

// render returns an overlay's objects, by kind and name.
func render(t *testing.T, overlay string) map[string]object {
	objects := map[string]object{}
	for decoder, next := yaml.NewDecoder(strings.NewReader(must(tool(t, "", "kubectl", "kustomize", overlay)))), (object{}); decoder.Decode(&next) == nil; next = (object{}) {
		objects[next.Kind+"/"+next.Metadata.Name] = next
	}
	return objects
}

func TestKubernetesGivesAnExecutorRoomAndTime(t *testing.T) {
	t.Parallel()
	pod := render(t, "k8s/prod")["Deployment/executor"].Spec.Template.Spec
	resources, flags := pod.Containers[0].Resources, map[string]string{}
	for _, arg := range pod.Containers[0].Args {
		name, value, _ := strings.Cut(arg, "=")
		flags[name] = value
	}
	mib := must(strconv.Atoi(strings.TrimSuffix(resources.Limits["memory"], "Gi"))) << 10
	if share := mib / 4 * 3 / must(strconv.Atoi(flags["--slots"])); share < 384 || resources.Requests["memory"] != resources.Limits["memory"] {
		t.Errorf("a slot can count on %d MiB of %v", share, resources)
	}
	const longestRun = 7 * 24 * time.Hour
	if drain := must(time.ParseDuration(flags["--drain-timeout"])); drain < longestRun || time.Duration(pod.Grace)*time.Second < drain+time.Minute {
		t.Errorf("a drain of %s, within %d seconds, can cut a run short", drain, pod.Grace)
	}
}

// environment returns what a kubelet would give a container.
func environment(t *testing.T, c container, objects map[string]object) (env []string) {
	for _, from := range c.EnvFrom {
		configMap, secret := objects["ConfigMap/"+from.ConfigMap.Name], objects["Secret/"+from.Secret.Name]
		if len(configMap.Data)+len(secret.Data) == 0 && !from.Secret.Optional {
			t.Fatalf("nothing is named %+v", from)
		}
		for name, value := range configMap.Data {
			env = append(env, name+"="+value)
		}
		for name, value := range secret.Data {
			env = append(env, name+"="+string(must(base64.StdEncoding.DecodeString(value))))
		}
	}
	for _, variable := range c.Env {
		env = append(env, variable.Name+"="+variable.Value)
	}
	return env
}

// The services bind the manifests' own ports, so this cannot run beside a Belfry that uses them.
func TestKubernetesArgumentsRunATask(t *testing.T) {
	t.Parallel()
	objects := render(t, "k8s/dev")
	models := object{Data: map[string]string{}}
	for _, variable := range modeltest.New(t, obliging).Env("openai") {
		name, value, _ := strings.Cut(variable, "=")
		models.Data[name] = base64.StdEncoding.EncodeToString([]byte(value))
	}
	objects["Secret/belfry-models"] = models
	database, nats := servertest.EmptyDatabase(t), servertest.NATS(t)

	// Only what a cluster would supply is replaced: the other Services, the pod's name, and its volume.
	start := func(name string, args ...string) (*process, container) {
		c := objects[name].Spec.Template.Spec.Containers[0]
		cluster := strings.NewReplacer(
			"postgres://belfry:development@postgres:5432/belfry?sslmode=disable", database, "nats://development@nats:4222", nats,
			"=notifier:", "=127.0.0.1:", "$(POD_NAME)", "pod", "=/tmp", "="+t.TempDir())
		if args == nil {
			args = c.Args
		}
		supplied := func(all []string) []string { return strings.Split(cluster.Replace(strings.Join(all, "\n")), "\n") }
		return launch(t, supplied(environment(t, c, objects)), belfry(t), supplied(args)...), c
	}
	if job, _ := start("Job/migrate"); job.exitCode(t) != 0 {
		t.Fatal("the Job failed")
	}
	for _, service := range []string{"api", "dispatcher", "executor", "notifier"} {
		p, c := start("Deployment/" + service)
		p.addresses(t)
		for _, port := range c.Ports {
			must(net.Dial("tcp", fmt.Sprint("127.0.0.1:", port.Port))).Close()
		}
		servertest.Await(t, service+"'s probe", func() bool { got, _ := p.probe(t, c.Readiness.Get.Path); return got == http.StatusOK })
	}

	exec, _ := start("Deployment/api", "admin-token")
	exec.exitCode(t)
	journey(t, rest{base: "http://127.0.0.1:8080", token: exec.line(t, "bfy_")})
}
