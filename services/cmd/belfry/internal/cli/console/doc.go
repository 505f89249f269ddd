// Package console holds what every command needs: the connection, lookups by name, flags that several share, and printing.
//
// A command group that calls the API embeds [Connection], and the Run methods of its commands take a *[Remote].
// One that is about a single thing also takes its [ID].
// They print through a [Printer], which keeps control characters from the terminal and honours --json.
package console
