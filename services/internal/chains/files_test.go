package chains

import (
	"testing"

	"google.golang.org/protobuf/types/known/structpb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
)

func TestAHandlersLogDoesNotHideItsOutput(t *testing.T) {
	files := resultFiles(&pb.Run{Result: &pb.Result{Stdout: "counting", Output: structpb.NewNumberValue(7)}})
	if got := string(files["result.txt"]); got != "7" {
		t.Errorf("result.txt is %q", got)
	}
}
