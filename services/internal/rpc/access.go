package rpc

import (
	"strings"

	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
)

// A subject is what a method is about.
type subject int

const (
	// anOwner is the things of the team that the call names, or else the caller's own. Other subjects ignore the team.
	anOwner subject = iota + 1
	// theCaller is the caller's account and bell, and what everyone may know.
	theCaller
	// theTenant is for admins.
	theTenant
	// theDeployment is for operators.
	theDeployment
)

// A rule says who may call a method. The role is Viewer exactly if the method only reads.
type rule struct {
	about subject
	role  core.Role
}

// methods lists every method under its rule. One that is not here is refused to everyone.
// A handler may ask for more, as for a task that runs a command, but never for less.
var methods = map[rule][]string{
	{anOwner, core.Viewer}: {
		"GetTask", "GetTaskRevision", "ListTasks", "PreviewSchedule", "GetOverview", "AuditHistory",
		"ListRuns", "ListTaskRuns", "GetRun", "GetRunLog", "ListOutputs", "GetOutput", "GetChain",
		"ListSessions", "GetSession", "ListMessages", "GetScheduledRunContext", "StreamSession", "ListFiles", "GetFile",
		"ListApprovals", "GetApproval", "ListGrants",
		"ListGroups", "ListSecrets", "GetSkill", "ListSkills", "GetCalendar", "ListCalendars", "ListChannels", "ListDeliveries",
		"ListIntegrations", "ListHandlers", "ListChanges", "ListTaskRevisions",
	},
	{anOwner, core.Responder}: {
		// A responder's UpdateTask may only pause and resume.
		"UpdateTask", "RunTaskNow", "BackfillTask",
		"CancelRun", "CancelWaitingRuns", "CancelChain", "RerunChain", "DecideApproval",
	},
	{anOwner, core.Editor}: {
		"CreateTask", "DeleteTask", "ApplyTasks", "TransferTask", "ResetTaskExecutions", "CreateTrigger", "DeleteTrigger", "ReplacePingPath",
		"RollbackTask", "RestoreTask", "CreateSession", "SendMessage", "DeleteSession", "RevokeGrant",
		"CreateGroup", "RenameGroup", "DeleteGroup", "SetSecret", "DeleteSecret", "SetSkill", "DeleteSkill", "SetCalendar", "DeleteCalendar",
		"CreateChannel", "UpdateChannel", "DeleteChannel", "TestChannel",
	},
	{theCaller, core.Viewer}: {
		"GetMe", "ListTokens", "ListTeams", "GetTeam", "ListNotifications", "ListRecipes", "ListModels", "AuditFiles",
	},
	{theCaller, core.Responder}: {"DismissNotification", "DismissAllNotifications", "CallTrigger", "Ping"},
	{theCaller, core.Editor}:    {"CreateToken", "CreateLoginCode", "RevokeToken", "SignIn", "SignOut"},
	{theTenant, core.Viewer}:    {"ListUsers", "GetIdentity", "ListTenants", "ListTenantTasks"},
	{theTenant, core.Editor}: {
		"CreateUser", "SetIdentity", "UpdateUser", "DeactivateUser", "ReactivateUser", "UpdateTenant", "StopTask",
		"CreateTeam", "UpdateTeam", "DeleteTeam", "SetMember", "RemoveMember",
		"CreateIntegration", "UpdateIntegration", "DeleteIntegration",
		"StartIntegrationSignIn", "FinishIntegrationSignIn", "DeleteIntegrationSignIn",
	},
	{theDeployment, core.Viewer}: {"GetSettings", "ListNodes", "ListPlugins", "GetPlugin", "GetStatus", "ListActiveRuns"},
	{theDeployment, core.Editor}: {
		"CreateTenant", "UpdateSettings", "SetModel", "InstallPlugin", "UpdatePlugin", "RemovePlugin", "Sweep", "Drain",
	},
}

var rules = func() map[string]rule {
	byMethod := map[string]rule{}
	for rule, names := range methods {
		for _, name := range names {
			byMethod[name] = rule
		}
	}
	return byMethod
}()

// ruleOf takes a method's full name. No two services have a method of the same name.
func ruleOf(method string) rule { return rules[method[strings.LastIndex(method, "/")+1:]] }

func (r rule) check(who core.Caller) error {
	switch r.about {
	case anOwner, theCaller:
		return RequireRole(who, r.role)
	case theTenant:
		return RequireAdmin(who)
	case theDeployment:
		return requireOperator(who)
	}
	return fault.Forbidden("no rule says who may make this call")
}

// RequireRole refuses a caller who has less than a role.
func RequireRole(who core.Caller, role core.Role) error {
	if who.Role < role {
		return fault.Forbidden("this needs the role %s, and your role in the team is %s", role, who.Role)
	}
	return nil
}

// RequireAdmin refuses a caller who is no admin.
func RequireAdmin(who core.Caller) error {
	switch {
	case who.Admin:
		return nil
	case !who.Enabled:
		return fault.Forbidden("only an admin may do this, and not while Belfry is switched off for them")
	}
	return fault.Forbidden("only an admin may do this")
}

func requireOperator(who core.Caller) error {
	if !who.Operator {
		return fault.Forbidden("only an admin of the first tenant may do this")
	}
	return nil
}
