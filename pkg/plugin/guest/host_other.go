//go:build !wasip1

package guest

func exchange([]byte) []byte {
	return []byte(`{"error": "this is a Belfry plugin: build it with GOOS=wasip1 GOARCH=wasm, and install it"}`)
}
