// Package local runs the private PostgreSQL and NATS servers behind `belfry up`
// and the tests. Both listen on loopback only and require a secret.
package local
