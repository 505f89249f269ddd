// Package e2e holds the tests that run Belfry's binary, as separate processes that can be killed.
package e2e
