//go:build !linux

package local

// rootIdentities lists the ways for root to run PostgreSQL as acct.
func rootIdentities(acct account) []identity {
	return []identity{acct.identity()}
}
