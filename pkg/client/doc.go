// Package client is the Go SDK for Belfry.
//
// [Local] connects to a `belfry up` on this machine, and [New] to any server.
// A [Client] has a field for each gRPC service, iterators such as
// [Client.AllRuns] that follow a list's cursors, and [Client.WaitForRun].
// [Cron], [Every], [EveryDays], [Daily] and [At] fill in a task's schedule.
// [VerifyWebhook] reads what a webhook channel sends, and a [Monitor] reports a job of your own.
//
// Errors from the server are gRPC statuses: read them with [AsError] or
// [google.golang.org/grpc/status.Code]. Statuses, kinds and the API's other
// closed sets are named in [github.com/belfry-scheduler/belfry/pkg/vocab].
package client
