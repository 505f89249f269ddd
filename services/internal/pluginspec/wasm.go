package pluginspec

import (
	"bytes"
	"cmp"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
)

// The host services that a manifest may ask for.
const (
	ServiceKV      = "kv"
	ServiceHTTP    = "http"
	ServiceSecrets = "secrets"
)

// MaxModuleBytes bounds a WASM module.
const MaxModuleBytes = 32 << 20

const (
	defaultMemoryMiB = 64
	maxMemoryMiB     = 1024
	maxOrigins       = 100
)

// NewWASM is New for a plugin that comes as a module. It fills in the manifest's defaults.
func NewWASM(manifest *pb.PluginManifest, module []byte) (Spec, error) {
	spec, err := New(manifest)
	if err != nil {
		return Spec{}, err
	}
	for i := range manifest.Services {
		if err := fault.OneOf("services", &manifest.Services[i], "", ServiceKV, ServiceHTTP, ServiceSecrets); err != nil {
			return Spec{}, err
		}
	}
	if slices.Contains(manifest.Services, ServiceHTTP) != (len(manifest.HttpOrigins) > 0) {
		return Spec{}, fault.Invalid("http_origins", "goes with the service http: give both, or neither")
	}
	for i, origin := range manifest.HttpOrigins {
		u, err := url.Parse(origin)
		if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || !strings.EqualFold(strings.TrimSuffix(origin, "/"), u.Scheme+"://"+u.Host) {
			return Spec{}, fault.Invalid(fmt.Sprintf("http_origins[%d]", i), "must look like https://HOST or http://HOST:PORT, with no path")
		}
	}
	if !bytes.HasPrefix(module, []byte("\x00asm")) {
		return Spec{}, fault.Invalid("module", "is not WebAssembly: build it with GOOS=wasip1 GOARCH=wasm")
	}
	manifest.MemoryMib = cmp.Or(manifest.MemoryMib, defaultMemoryMiB)
	return spec, fault.First(
		fault.Between("memory_mib", manifest.MemoryMib, 1, maxMemoryMiB),
		fault.Between("the number of http_origins", int32(len(manifest.HttpOrigins)), 0, maxOrigins),
	)
}

// Reaches reports whether the manifest lets the plugin make a request to u.
func (s Spec) Reaches(u *url.URL) bool {
	return slices.ContainsFunc(s.HttpOrigins, func(allowed string) bool {
		parsed, err := url.Parse(allowed)
		return err == nil && origin(parsed) == origin(u)
	})
}

func origin(u *url.URL) string {
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	return u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), port)
}
