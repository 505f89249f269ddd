package tasks

import (
	"slices"
	"testing"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
)

func FuzzSetField(f *testing.F) {
	f.Add("shell.env.TZ", "UTC")
	f.Add("git.url", "")
	f.Fuzz(func(t *testing.T, path, value string) {
		input := &pb.Input{Name: "in"}
		if path == "name" || !setField(input.ProtoReflect(), path, value) {
			return
		}
		if settings := inputSettings([]*pb.Input{input}); slices.Contains(settings, inputSetting{"in." + path, value}) != (value != "") {
			t.Errorf("%q=%q gave %q", path, value, settings)
		}
	})
}
