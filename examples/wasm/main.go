// A WASM plugin that tells when a web page has changed.
//
//	GOOS=wasip1 GOARCH=wasm go build -o watch.wasm ./examples/wasm
//	belfry plugin install examples/wasm/manifest.json watch.wasm
package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/belfry-scheduler/belfry/pkg/plugin/guest"
)

func page(job guest.Job) (any, error) {
	var params struct{ URL string }
	if err := json.Unmarshal(job.Params, &params); err != nil {
		return nil, err
	}
	response, err := guest.Fetch(guest.Request{URL: params.URL})
	if err != nil {
		return nil, err
	}
	fmt.Println(params.URL, "answered", response.Status, "with", len(response.Body), "bytes")
	if response.Status/100 != 2 {
		return nil, fmt.Errorf("%s answered %d", params.URL, response.Status)
	}

	before, err := guest.Get(job.TaskID)
	if err != nil {
		return nil, err
	}
	now := sha256.Sum256(response.Body)
	return map[string]bool{"changed": before != nil && !bytes.Equal(before, now[:])}, guest.Set(job.TaskID, now[:])
}

func main() { guest.Main(map[string]guest.Handler{"page": page}) }
