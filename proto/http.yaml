# The REST route of each RPC.
type: google.api.Service
config_version: 3

http:
  rules:
    - selector: belfry.v1.TaskService.CreateTask
      post: /api/build/scheduled-tasks
      body: task
    - selector: belfry.v1.TaskService.ListTasks
      get: /api/build/scheduled-tasks
    - selector: belfry.v1.TaskService.GetTask
      get: /api/build/scheduled-tasks/{id}
    - selector: belfry.v1.TaskService.GetTaskRevision
      get: /api/build/scheduled-tasks/{id}/revisions/{revision}
    - selector: belfry.v1.TaskService.UpdateTask
      patch: /api/build/scheduled-tasks/{id}
      body: task
    - selector: belfry.v1.TaskService.DeleteTask
      delete: /api/build/scheduled-tasks/{id}
    - selector: belfry.v1.TaskService.ApplyTasks
      post: /api/build/apply
      body: "*"
    - selector: belfry.v1.TaskService.RunTaskNow
      post: /api/build/scheduled-tasks/{id}/run-now
      body: "*"
    - selector: belfry.v1.TaskService.ListRecipes
      get: /api/build/recipes
    - selector: belfry.v1.TaskService.BackfillTask
      post: /api/build/scheduled-tasks/{id}/backfill
      body: "*"
    - selector: belfry.v1.TaskService.ResetTaskExecutions
      post: /api/build/scheduled-tasks/{id}/reset-executions
      body: "*"
    - selector: belfry.v1.TaskService.PreviewSchedule
      post: /api/build/schedule-preview
      body: "*"

    - selector: belfry.v1.OverviewService.GetOverview
      get: /api/build/overview

    - selector: belfry.v1.RunService.ListTaskRuns
      get: /api/build/scheduled-tasks/{task_id}/runs
    - selector: belfry.v1.RunService.ListRuns
      get: /api/build/runs
    - selector: belfry.v1.RunService.GetRun
      get: /api/build/runs/{id}
    - selector: belfry.v1.RunService.GetRunLog
      get: /api/build/runs/{id}/logs
    - selector: belfry.v1.RunService.ListOutputs
      get: /api/build/runs/{run_id}/outputs
    - selector: belfry.v1.RunService.GetChain
      get: /api/build/runs/{run_id}/chain
    - selector: belfry.v1.RunService.CancelChain
      post: /api/build/runs/{run_id}/chain/cancel
      body: "*"
    - selector: belfry.v1.RunService.RerunChain
      post: /api/build/runs/{run_id}/chain/rerun
      body: "*"
    - selector: belfry.v1.RunService.CancelRun
      post: /api/build/runs/{id}/cancel
      body: "*"
    - selector: belfry.v1.RunService.CancelWaitingRuns
      post: /api/build/scheduled-tasks/{task_id}/cancel-waiting
      body: "*"

    - selector: belfry.v1.SessionService.ListSessions
      get: /api/build/sessions
    - selector: belfry.v1.SessionService.GetSession
      get: /api/build/sessions/{id}
    - selector: belfry.v1.SessionService.ListMessages
      get: /api/build/sessions/{session_id}/messages
    - selector: belfry.v1.SessionService.GetScheduledRunContext
      get: /api/build/sessions/{session_id}/scheduled-run-context

    - selector: belfry.v1.GroupService.CreateGroup
      post: /api/build/groups
      body: "*"
    - selector: belfry.v1.GroupService.ListGroups
      get: /api/build/groups
    - selector: belfry.v1.GroupService.RenameGroup
      patch: /api/build/groups/{id}
      body: "*"
    - selector: belfry.v1.GroupService.DeleteGroup
      delete: /api/build/groups/{id}

    - selector: belfry.v1.SecretService.SetSecret
      put: /api/build/secrets/{name}
      body: "*"
    - selector: belfry.v1.SecretService.ListSecrets
      get: /api/build/secrets
    - selector: belfry.v1.SecretService.DeleteSecret
      delete: /api/build/secrets/{name}

    - selector: belfry.v1.NotificationService.ListNotifications
      get: /api/notifications
    - selector: belfry.v1.NotificationService.DismissNotification
      post: /api/notifications/{id}/dismiss
      body: "*"
    - selector: belfry.v1.NotificationService.DismissAllNotifications
      post: /api/notifications/dismiss-all
      body: "*"

    - selector: belfry.v1.AccountService.GetMe
      get: /api/me
    - selector: belfry.v1.AccountService.CreateToken
      post: /api/tokens
      body: "*"
    - selector: belfry.v1.AccountService.ListTokens
      get: /api/tokens
    - selector: belfry.v1.AccountService.RevokeToken
      delete: /api/tokens/{id}
    - selector: belfry.v1.AccountService.CreateLoginCode
      post: /api/login-codes
      body: "*"
    - selector: belfry.v1.AccountService.GetIdentity
      get: /api/admin/users/{user_id}/identity
    - selector: belfry.v1.AccountService.SetIdentity
      put: /api/admin/users/{user_id}/identity
      body: "*"

    - selector: belfry.v1.AdminService.CreateUser
      post: /api/admin/users
      body: "*"
    - selector: belfry.v1.AdminService.ListUsers
      get: /api/admin/users
    - selector: belfry.v1.AdminService.UpdateUser
      patch: /api/admin/users/{id}
      body: user
    - selector: belfry.v1.AdminService.DeactivateUser
      post: /api/admin/users/{id}/deactivate
      body: "*"
    - selector: belfry.v1.AdminService.ReactivateUser
      post: /api/admin/users/{id}/reactivate
      body: "*"
    - selector: belfry.v1.AdminService.CreateTenant
      post: /api/admin/tenants
      body: "*"
    - selector: belfry.v1.AdminService.ListTenants
      get: /api/admin/tenants
    - selector: belfry.v1.AdminService.UpdateTenant
      patch: /api/admin/tenants/{id}
      body: tenant
    - selector: belfry.v1.AdminService.GetSettings
      get: /api/admin/settings
    - selector: belfry.v1.AdminService.UpdateSettings
      patch: /api/admin/settings
      body: settings
    - selector: belfry.v1.AdminService.ListNodes
      get: /api/admin/nodes

    - selector: belfry.v1.PluginService.ListHandlers
      get: /api/build/handlers
    - selector: belfry.v1.PluginService.ListPlugins
      get: /api/admin/plugins
    - selector: belfry.v1.PluginService.GetPlugin
      get: /api/admin/plugins/{name}
    - selector: belfry.v1.PluginService.UpdatePlugin
      patch: /api/admin/plugins/{name}
      body: "*"
    - selector: belfry.v1.PluginService.RemovePlugin
      delete: /api/admin/plugins/{name}

    - selector: belfry.v1.SessionService.CreateSession
      post: /api/build/sessions
      body: "*"
    - selector: belfry.v1.SessionService.DeleteSession
      delete: /api/build/sessions/{id}
    - selector: belfry.v1.SessionService.SendMessage
      post: /api/build/sessions/{session_id}/send-message
      body: "*"
    - selector: belfry.v1.SessionService.ListFiles
      get: /api/build/sessions/{session_id}/files

    - selector: belfry.v1.ApprovalService.ListApprovals
      get: /api/build/approvals
    - selector: belfry.v1.ApprovalService.GetApproval
      get: /api/build/approvals/{id}
    - selector: belfry.v1.ApprovalService.DecideApproval
      post: /api/build/approvals/{id}/decision
      body: "*"
    - selector: belfry.v1.ApprovalService.ListGrants
      get: /api/build/grants
    - selector: belfry.v1.ApprovalService.RevokeGrant
      delete: /api/build/grants/{id}

    - selector: belfry.v1.SkillService.SetSkill
      put: /api/build/skills/{name}
      body: "*"
    - selector: belfry.v1.SkillService.GetSkill
      get: /api/build/skills/{name}
    - selector: belfry.v1.SkillService.ListSkills
      get: /api/build/skills
    - selector: belfry.v1.SkillService.DeleteSkill
      delete: /api/build/skills/{name}

    - selector: belfry.v1.IntegrationService.ListIntegrations
      get: /api/build/integrations
    - selector: belfry.v1.IntegrationService.CreateIntegration
      post: /api/admin/integrations
      body: integration
    - selector: belfry.v1.IntegrationService.UpdateIntegration
      patch: /api/admin/integrations/{id}
      body: integration
    - selector: belfry.v1.IntegrationService.DeleteIntegration
      delete: /api/admin/integrations/{id}
    - selector: belfry.v1.IntegrationService.StartIntegrationSignIn
      post: /api/admin/integrations/{id}/sign-in
      body: "*"
    - selector: belfry.v1.IntegrationService.FinishIntegrationSignIn
      post: /api/admin/integration-sign-ins
      body: "*"
    - selector: belfry.v1.IntegrationService.DeleteIntegrationSignIn
      delete: /api/admin/integrations/{id}/sign-in
    - selector: belfry.v1.IntegrationService.ListModels
      get: /api/build/models
    - selector: belfry.v1.IntegrationService.SetModel
      put: /api/admin/models
      body: model

    - selector: belfry.v1.AuditService.AuditHistory
      get: /api/build/audit

    - selector: belfry.v1.CalendarService.SetCalendar
      put: /api/build/calendars/{name}
      body: "*"
    - selector: belfry.v1.CalendarService.GetCalendar
      get: /api/build/calendars/{name}
    - selector: belfry.v1.CalendarService.ListCalendars
      get: /api/build/calendars
    - selector: belfry.v1.CalendarService.DeleteCalendar
      delete: /api/build/calendars/{name}

    - selector: belfry.v1.TaskService.ReplacePingPath
      post: /api/build/scheduled-tasks/{id}/ping-path
      body: "*"
    - selector: belfry.v1.TaskService.CreateTrigger
      post: /api/build/scheduled-tasks/{id}/trigger
      body: "*"
    - selector: belfry.v1.TaskService.DeleteTrigger
      delete: /api/build/scheduled-tasks/{id}/trigger

    - selector: belfry.v1.ChannelService.CreateChannel
      post: /api/channels
      body: "*"
    - selector: belfry.v1.ChannelService.ListChannels
      get: /api/channels
    - selector: belfry.v1.ChannelService.UpdateChannel
      patch: /api/channels/{id}
      body: channel
    - selector: belfry.v1.ChannelService.DeleteChannel
      delete: /api/channels/{id}
    - selector: belfry.v1.ChannelService.TestChannel
      post: /api/channels/{id}/test
      body: "*"
    - selector: belfry.v1.ChannelService.ListDeliveries
      get: /api/channels/{channel_id}/deliveries

    - selector: belfry.v1.ChangeService.ListChanges
      get: /api/changes
    - selector: belfry.v1.ChangeService.ListTaskRevisions
      get: /api/build/scheduled-tasks/{id}/revisions
    - selector: belfry.v1.TaskService.RollbackTask
      post: /api/build/scheduled-tasks/{id}/rollback
      body: "*"
    - selector: belfry.v1.TaskService.RestoreTask
      post: /api/build/scheduled-tasks/{id}/restore
      body: "*"

    - selector: belfry.v1.TeamService.CreateTeam
      post: /api/teams
      body: "*"
    - selector: belfry.v1.TeamService.ListTeams
      get: /api/teams
    - selector: belfry.v1.TeamService.GetTeam
      get: /api/teams/{id}
    - selector: belfry.v1.TeamService.UpdateTeam
      patch: /api/teams/{id}
      body: team
    - selector: belfry.v1.TeamService.DeleteTeam
      delete: /api/teams/{id}
    - selector: belfry.v1.TeamService.SetMember
      put: /api/teams/{team_id}/members/{user_id}
      body: "*"
    - selector: belfry.v1.TeamService.RemoveMember
      delete: /api/teams/{team_id}/members/{user_id}
    - selector: belfry.v1.OwnershipService.TransferTask
      post: /api/build/scheduled-tasks/{id}/transfer
      body: "*"
    - selector: belfry.v1.OwnershipService.ListTenantTasks
      get: /api/admin/tasks
    - selector: belfry.v1.OwnershipService.StopTask
      post: /api/admin/tasks/{id}/stop
      body: "*"
