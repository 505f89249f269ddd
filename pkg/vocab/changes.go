package vocab

// The kinds of thing whose changes are recorded. A change's action is a kind, a dot and a verb.
const (
	OfTask        = "task"
	OfTrigger     = "trigger"
	OfPingURL     = "ping_url"
	OfRun         = "run"
	OfApproval    = "approval"
	OfGrant       = "grant"
	OfSession     = "session"
	OfGroup       = "group"
	OfSecret      = "secret"
	OfSkill       = "skill"
	OfCalendar    = "calendar"
	OfChannel     = "channel"
	OfIntegration = "integration"
	OfModel       = "model"
	OfPlugin      = "plugin"
	OfToken       = "token"
	OfUser        = "user"
	OfTeam        = "team"
	OfMember      = "member"
	OfTenant      = "tenant"
	OfSettings    = "settings"
	OfKey         = "key"
)

// ChangeKinds lists the kinds.
var ChangeKinds = []string{
	OfTask, OfTrigger, OfPingURL, OfRun, OfApproval, OfGrant, OfSession, OfGroup, OfSecret, OfSkill, OfCalendar, OfChannel,
	OfIntegration, OfModel, OfPlugin, OfToken, OfUser, OfTeam, OfMember, OfTenant, OfSettings, OfKey,
}

// The verbs of a change's action.
const (
	WasCreated     = "created"
	WasUpdated     = "updated"
	WasDeleted     = "deleted"
	WasAdded       = "added"
	WasRemoved     = "removed"
	WasPaused      = "paused"
	WasStopped     = "stopped"
	WasResumed     = "resumed"
	WasRolledBack  = "rolled_back"
	WasRestored    = "restored"
	WasTransferred = "transferred"
	WasCancelled   = "cancelled"
	WasApproved    = "approved"
	WasRejected    = "rejected"
	WasExpired     = "expired"
	WasRevoked     = "revoked"
	WasSignedIn    = "signed_in"
	WasSignedOut   = "signed_out"
	WasDeactivated = "deactivated"
	WasReactivated = "reactivated"
	WasRotated     = "rotated"
	WasRetired     = "retired"
)

// ChangeVerbs lists the verbs.
var ChangeVerbs = []string{
	WasCreated, WasUpdated, WasDeleted, WasAdded, WasRemoved, WasPaused, WasStopped, WasResumed, WasRolledBack, WasRestored, WasTransferred, WasCancelled,
	WasApproved, WasRejected, WasExpired, WasRevoked, WasSignedIn, WasSignedOut, WasDeactivated, WasReactivated, WasRotated, WasRetired,
}
