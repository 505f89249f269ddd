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
