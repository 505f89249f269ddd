version: "2"
sql:
  - engine: postgresql
    schema: db/migrations
    queries: db/queries
    gen:
      go:
        package: dbgen
        out: services/internal/postgres/dbgen
        sql_package: pgx/v5
        emit_pointers_for_null_types: true
        omit_unused_structs: true
        query_parameter_limit: 3
        overrides:
          - db_type: uuid
            go_type: github.com/google/uuid.UUID
          - db_type: uuid
            nullable: true
            go_type: { import: github.com/google/uuid, type: UUID, pointer: true }
          - db_type: timestamptz
            go_type: time.Time
          - db_type: timestamptz
            nullable: true
            go_type: { type: Time, import: time, pointer: true }
          - db_type: pg_catalog.interval
            go_type: time.Duration
          - column: task_revisions.rules
            go_type: github.com/belfry-scheduler/belfry/services/internal/policy.Rules
          - column: task_revisions.spec
            go_type: &task { import: github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1, package: pb, pointer: true, type: Task }
          - { column: sessions.spec, go_type: *task }
          - { column: calendars.spec, go_type: { <<: *task, type: Calendar } }
          - { column: changes.detail, go_type: { <<: *task, type: Change } }
          - { column: integrations.spec, go_type: { <<: *task, type: Integration } }
          - { column: plugins.manifest, go_type: { <<: *task, type: PluginManifest } }
          - column: handlers.params_schema
            go_type: { import: google.golang.org/protobuf/types/known/structpb, pointer: true, type: Struct }
          - db_type: jsonb
            nullable: true
            go_type: github.com/sqlc-dev/pqtype.NullRawMessage
