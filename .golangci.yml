version: "2"
run:
  timeout: 10m
  allow-serial-runners: true
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errname
    - errorlint
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    depguard:
      rules:
        services-stay-apart:
          files: ["**/services/api/**", "**/services/dispatcher/**", "**/services/executor/**", "**/services/notifier/**", "!$test"]
          deny:
            - { pkg: "github.com/belfry-scheduler/belfry/services/api$", desc: no service imports another }
            - { pkg: "github.com/belfry-scheduler/belfry/services/dispatcher$", desc: no service imports another }
            - { pkg: "github.com/belfry-scheduler/belfry/services/executor$", desc: no service imports another }
            - { pkg: "github.com/belfry-scheduler/belfry/services/notifier$", desc: no service imports another }
        # Imports point down only. docs/architecture.md has the layers.
        base:
          files: ["**/services/internal/fault/**", "**/services/internal/text/**", "**/services/internal/loop/**", "**/services/internal/netguard/**", "**/services/internal/telemetry/**", "**/services/internal/vault/**", "**/services/internal/jq/**", "**/services/internal/patch/**", "**/services/internal/schema/**", "**/services/internal/readable/**", "**/services/internal/prices/**", "**/services/internal/shortform/**", "**/services/internal/process/**", "**/services/internal/local/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/belfry-scheduler/belfry/services, desc: imports point down only }]
          allow:
            - github.com/belfry-scheduler/belfry/services/internal/fault
            - github.com/belfry-scheduler/belfry/services/internal/text
            - github.com/belfry-scheduler/belfry/services/internal/telemetry
            - github.com/belfry-scheduler/belfry/services/internal/vault
        core:
          files: ["**/services/internal/core/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/belfry-scheduler/belfry/services, desc: imports point down only }]
          allow:
            - github.com/belfry-scheduler/belfry/services/internal/fault
            - github.com/belfry-scheduler/belfry/services/internal/text
        rules:
          files: ["**/services/internal/calendar/**", "**/services/internal/policy/**", "**/services/internal/taskspec/**", "**/services/internal/pluginspec/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/belfry-scheduler/belfry/services, desc: imports point down only }]
          allow:
            - github.com/belfry-scheduler/belfry/services/internal/fault
            - github.com/belfry-scheduler/belfry/services/internal/text
            - github.com/belfry-scheduler/belfry/services/internal/netguard
            - github.com/belfry-scheduler/belfry/services/internal/core
            - github.com/belfry-scheduler/belfry/services/internal/calendar
            - github.com/belfry-scheduler/belfry/services/internal/policy
            - github.com/belfry-scheduler/belfry/services/internal/taskspec
            - github.com/belfry-scheduler/belfry/services/internal/patch
            - github.com/belfry-scheduler/belfry/services/internal/schema
            - github.com/belfry-scheduler/belfry/services/internal/jq
            - github.com/belfry-scheduler/belfry/services/internal/readable
        postgres:
          files: ["**/services/internal/postgres/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/belfry-scheduler/belfry/services, desc: imports point down only }]
          allow:
            - github.com/belfry-scheduler/belfry/services/internal/fault
            - github.com/belfry-scheduler/belfry/services/internal/text
            - github.com/belfry-scheduler/belfry/services/internal/netguard
            - github.com/belfry-scheduler/belfry/services/internal/loop
            - github.com/belfry-scheduler/belfry/services/internal/telemetry
            - github.com/belfry-scheduler/belfry/services/internal/vault
            - github.com/belfry-scheduler/belfry/services/internal/core
            - github.com/belfry-scheduler/belfry/services/internal/calendar
            - github.com/belfry-scheduler/belfry/services/internal/policy
            - github.com/belfry-scheduler/belfry/services/internal/taskspec
            - github.com/belfry-scheduler/belfry/services/internal/pluginspec
            - github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen
        changes:
          files: ["**/services/internal/changes/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/belfry-scheduler/belfry/services, desc: imports point down only }]
          allow:
            - github.com/belfry-scheduler/belfry/services/internal/fault
            - github.com/belfry-scheduler/belfry/services/internal/text
            - github.com/belfry-scheduler/belfry/services/internal/core
            - github.com/belfry-scheduler/belfry/services/internal/postgres
        foundations:
          files: ["**/services/internal/accounts/**", "**/services/internal/catalog/**", "**/services/internal/events/**", "**/services/internal/idempotency/**", "**/services/internal/keyring/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/belfry-scheduler/belfry/services, desc: imports point down only }]
          allow:
            - github.com/belfry-scheduler/belfry/services/internal/prices
            - github.com/belfry-scheduler/belfry/services/internal/fault
            - github.com/belfry-scheduler/belfry/services/internal/text
            - github.com/belfry-scheduler/belfry/services/internal/netguard
            - github.com/belfry-scheduler/belfry/services/internal/loop
            - github.com/belfry-scheduler/belfry/services/internal/telemetry
            - github.com/belfry-scheduler/belfry/services/internal/vault
            - github.com/belfry-scheduler/belfry/services/internal/core
            - github.com/belfry-scheduler/belfry/services/internal/calendar
            - github.com/belfry-scheduler/belfry/services/internal/policy
            - github.com/belfry-scheduler/belfry/services/internal/taskspec
            - github.com/belfry-scheduler/belfry/services/internal/pluginspec
            - github.com/belfry-scheduler/belfry/services/internal/postgres
            - github.com/belfry-scheduler/belfry/services/internal/changes
        scheduling:
          files: ["**/services/internal/scheduling/**", "**/services/internal/listing/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/belfry-scheduler/belfry/services, desc: imports point down only }]
          allow:
            - github.com/belfry-scheduler/belfry/services/internal/fault
            - github.com/belfry-scheduler/belfry/services/internal/text
            - github.com/belfry-scheduler/belfry/services/internal/netguard
            - github.com/belfry-scheduler/belfry/services/internal/loop
            - github.com/belfry-scheduler/belfry/services/internal/telemetry
            - github.com/belfry-scheduler/belfry/services/internal/vault
            - github.com/belfry-scheduler/belfry/services/internal/core
            - github.com/belfry-scheduler/belfry/services/internal/calendar
            - github.com/belfry-scheduler/belfry/services/internal/policy
            - github.com/belfry-scheduler/belfry/services/internal/taskspec
            - github.com/belfry-scheduler/belfry/services/internal/pluginspec
            - github.com/belfry-scheduler/belfry/services/internal/postgres
            - github.com/belfry-scheduler/belfry/services/internal/changes
            - github.com/belfry-scheduler/belfry/services/internal/accounts
            - github.com/belfry-scheduler/belfry/services/internal/catalog
            - github.com/belfry-scheduler/belfry/services/internal/events
            - github.com/belfry-scheduler/belfry/services/internal/idempotency
            - github.com/belfry-scheduler/belfry/services/internal/listing
        above-scheduling:
          files: ["**/services/internal/claims/**", "**/services/internal/dispatch/**", "**/services/internal/retention/**", "**/services/internal/monitors/**", "**/services/internal/chains/**", "**/services/internal/ownership/**", "**/services/internal/leaving/**", "**/services/internal/sessions/**", "**/services/internal/mcpauth/**", "**/services/internal/notify/**", "**/services/internal/history/**", "**/services/internal/overview/**", "**/services/internal/runfiles/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/belfry-scheduler/belfry/services, desc: imports point down only }]
          allow:
            - github.com/belfry-scheduler/belfry/services/internal/fault
            - github.com/belfry-scheduler/belfry/services/internal/text
            - github.com/belfry-scheduler/belfry/services/internal/netguard
            - github.com/belfry-scheduler/belfry/services/internal/loop
            - github.com/belfry-scheduler/belfry/services/internal/telemetry
            - github.com/belfry-scheduler/belfry/services/internal/vault
            - github.com/belfry-scheduler/belfry/services/internal/core
            - github.com/belfry-scheduler/belfry/services/internal/calendar
            - github.com/belfry-scheduler/belfry/services/internal/policy
            - github.com/belfry-scheduler/belfry/services/internal/taskspec
            - github.com/belfry-scheduler/belfry/services/internal/pluginspec
            - github.com/belfry-scheduler/belfry/services/internal/postgres
            - github.com/belfry-scheduler/belfry/services/internal/changes
            - github.com/belfry-scheduler/belfry/services/internal/accounts
            - github.com/belfry-scheduler/belfry/services/internal/catalog
            - github.com/belfry-scheduler/belfry/services/internal/events
            - github.com/belfry-scheduler/belfry/services/internal/idempotency
            - github.com/belfry-scheduler/belfry/services/internal/listing
            - github.com/belfry-scheduler/belfry/services/internal/scheduling
            - github.com/belfry-scheduler/belfry/services/internal/claims
            - github.com/belfry-scheduler/belfry/services/internal/ownership
        stores:
          files: ["**/services/internal/stores/**", "!$test"]
          deny:
            - { pkg: github.com/belfry-scheduler/belfry/services/internal/bus, desc: stores wires only the feature packages }
            - { pkg: github.com/belfry-scheduler/belfry/services/internal/rpc, desc: stores wires only the feature packages }
            - { pkg: github.com/belfry-scheduler/belfry/services/internal/datadir, desc: stores wires only the feature packages }
            - { pkg: github.com/belfry-scheduler/belfry/services/internal/assistant, desc: stores wires only the feature packages }
        plumbing:
          files: ["**/services/internal/bus/**", "**/services/internal/rpc/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/belfry-scheduler/belfry/services, desc: imports point down only }]
          allow:
            - github.com/belfry-scheduler/belfry/services/internal/fault
            - github.com/belfry-scheduler/belfry/services/internal/text
            - github.com/belfry-scheduler/belfry/services/internal/loop
            - github.com/belfry-scheduler/belfry/services/internal/telemetry
            - github.com/belfry-scheduler/belfry/services/internal/core
            - github.com/belfry-scheduler/belfry/services/internal/postgres
        datadir:
          files: ["**/services/internal/datadir/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/belfry-scheduler/belfry/services, desc: imports point down only }]
          allow:
            - github.com/belfry-scheduler/belfry/services/internal/fault
            - github.com/belfry-scheduler/belfry/services/internal/vault
            - github.com/belfry-scheduler/belfry/services/internal/local
            - github.com/belfry-scheduler/belfry/services/internal/postgres
            - github.com/belfry-scheduler/belfry/services/internal/keyring
        assistant:
          files: ["**/services/internal/assistant/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/belfry-scheduler/belfry/services, desc: imports point down only }]
          allow:
            - github.com/belfry-scheduler/belfry/services/internal/text
            - github.com/belfry-scheduler/belfry/services/internal/shortform
            - github.com/belfry-scheduler/belfry/services/internal/taskspec
            - github.com/belfry-scheduler/belfry/services/internal/pluginspec
        for-tests:
          files: ["**/services/internal/acptest/**", "**/services/internal/gittest/**", "**/services/internal/mcptest/**", "**/services/internal/modeltest/**", "**/services/internal/servertest/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: github.com/belfry-scheduler/belfry/services, desc: imports point down only }]
          allow:
            - github.com/belfry-scheduler/belfry/services/internal/local
        nothing-internal-imports-a-service:
          files: ["**/services/internal/**", "!$test"]
          deny:
            - { pkg: github.com/belfry-scheduler/belfry/services/api, desc: nothing under internal imports a service }
            - { pkg: github.com/belfry-scheduler/belfry/services/dispatcher, desc: nothing under internal imports a service }
            - { pkg: github.com/belfry-scheduler/belfry/services/executor, desc: nothing under internal imports a service }
            - { pkg: github.com/belfry-scheduler/belfry/services/notifier, desc: nothing under internal imports a service }
            - { pkg: github.com/belfry-scheduler/belfry/services/up, desc: nothing under internal imports a service }
        services-write-no-sql:
          files: ["**/services/api/**", "**/services/dispatcher/**", "**/services/executor/**", "**/services/notifier/**", "**/services/up/**", "**/services/cmd/**", "!$test"]
          deny:
            - { pkg: github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen, desc: queries belong to the feature packages }
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/belfry-scheduler/belfry]
