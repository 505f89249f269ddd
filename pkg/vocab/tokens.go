package vocab

// The scopes of a token.
const (
	// ScopeFull allows all that the token's user may do.
	ScopeFull = "full"
	// ScopeRead allows only what changes nothing.
	ScopeRead = "read"
	// ScopeRun allows only starting the tasks that the token names, and following their runs.
	ScopeRun = "run"
)
