//go:build !linux

package process

// Conceal does something only on Linux.
func Conceal() {}
