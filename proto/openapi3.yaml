# What the protos and http.yaml cannot say in the OpenAPI 3 file: the routes that have handlers of their own, and what all routes share.
# A reference to a schema that is not defined here is to the message of that name: NAME as answers have it, and NAMEFields as requests do.
# Every operation gets the Error response, and one that needs a token gets the Team parameter.
openapi: 3.0.3
info:
  title: Belfry
  version: v1
  description: >-
    The REST API of Belfry, a self-hosted scheduler. In a request, every field is optional unless its description says otherwise,
    an unknown field is refused, and an output-only field is ignored. A PATCH changes the fields that its body names, and null clears one.
  license:
    name: Apache-2.0
servers:
  - url: /
security:
  - token: []
  - cookie: []

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: An API token.}
    cookie: {type: apiKey, in: cookie, name: belfry_token, description: A browser's sign-in. Pages from other origins cannot change anything with it.}
  parameters:
    Team:
      name: Belfry-Team
      in: header
      description: A team's ID. The call is then about that team's things. Calls about the caller's account, the tenant or the deployment ignore it.
      schema: {type: string}
    TeamInQuery:
      name: team
      in: query
      description: The same as Belfry-Team, for a link or an EventSource, which can have no header.
      schema: {type: string}
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      description: A repeat with the same key makes nothing, and answers with what the first call made.
      schema: {type: string}
    FilePath:
      name: path
      in: path
      required: true
      description: The file's path, as its list has it. Its slashes may be escaped or not.
      schema: {type: string, minLength: 1}
    Secret:
      name: secret
      in: path
      required: true
      description: The last part of the secret URL. It takes the place of a token.
      schema: {type: string, minLength: 1}
    Signal:
      name: signal
      in: path
      required: true
      description: start, fail, log, or an exit code from 0 to 255.
      schema: {type: string, minLength: 1}
    PingRun:
      name: rid
      in: query
      description: A UUID that the pings of one run of the job share.
      schema: {type: string, format: uuid}
  requestBodies:
    PingLog:
      description: The first 100,000 bytes are added to the run's log.
      content:
        text/plain: {schema: {type: string}}
  responses:
    Error:
      description: A refusal or a failure.
      headers:
        Retry-After: {description: "With 429, the seconds to wait.", schema: {type: integer}}
      content:
        application/json: {schema: {$ref: "#/components/schemas/ErrorBody"}}
    Done:
      description: Done.
    Download:
      description: The file's bytes, always as an attachment.
      headers:
        Content-Disposition: {required: true, schema: {type: string}}
      content:
        application/octet-stream: {schema: {type: string, format: binary}}
    OK:
      description: A word that says so.
      content:
        text/plain: {schema: {type: string}}
    Redirect:
      description: The browser is sent on.
      headers:
        Location: {required: true, schema: {type: string}}
      content:
        text/html: {schema: {type: string}}
    Description:
      description: The description.
      content:
        application/json: {schema: {type: object, additionalProperties: true}}
  schemas:
    ErrorBody:
      description: The body of every answer that is a refusal or a failure.
      type: object
      required: [error_code, detail]
      properties:
        error_code:
          type: string
          enum: [INVALID_INPUT, UNAUTHENTICATED, FORBIDDEN, NOT_FOUND, METHOD_NOT_ALLOWED, CONFLICT, PAYLOAD_TOO_LARGE, RATE_LIMITED, INTERNAL, UNAVAILABLE, TIMEOUT]
        detail: {type: string, description: "The cause, in words. With a field, it is the field and the reason."}
        field: {type: string, description: "The path of the field at fault, where one is."}
        reason: {type: string, description: What is wrong with that field.}
        tasks:
          type: array
          description: Up to 20 of the tasks that the refusal is about.
          items: {$ref: "#/components/schemas/NamedTask"}
        other_tasks: {type: integer, description: How many more tasks it is about.}
    NamedTask:
      description: A task that a refusal is about.
      type: object
      required: [id, name]
      properties:
        id: {type: string}
        name: {type: string}
    EventData:
      description: The data of one server-sent event, which is JSON on one line.
      anyOf:
        - $ref: "#/components/schemas/Message"
        - $ref: "#/components/schemas/Session"
        - $ref: "#/components/schemas/ErrorBody"
        - {type: object, maxProperties: 0}

paths:
  /api/build/sessions/{session_id}/scheduled-run-events:
    get:
      operationId: StreamSession
      tags: [SessionService]
      description: Follows a session until no turn is under way.
      parameters:
        - {name: session_id, in: path, required: true, schema: {type: string, minLength: 1}}
        - {name: after, in: query, description: The last `seq` that the caller has seen., schema: {type: integer, format: int32, minimum: 0}}
        - {name: Last-Event-ID, in: header, description: "The same as `after`, which it overrides.", schema: {type: integer, format: int32, minimum: 0}}
        - $ref: "#/components/parameters/TeamInQuery"
      responses:
        "200":
          description: >-
            Server-sent events, whose data is an EventData. A `message` has a Message, whose `seq` is the event's ID. A `status` has the Session.
            An `end` has `{}`, and closes the stream. An `interrupted` has an ErrorBody: connect again if it is UNAVAILABLE.
          content:
            text/event-stream: {schema: {}}
  /api/build/sessions/{session_id}/files/{path}:
    get:
      operationId: GetFile
      tags: [SessionService]
      description: Downloads a file that is saved with a session.
      parameters:
        - {name: session_id, in: path, required: true, schema: {type: string, minLength: 1}}
        - $ref: "#/components/parameters/FilePath"
        - $ref: "#/components/parameters/TeamInQuery"
      responses:
        "200": {$ref: "#/components/responses/Download"}
  /api/build/runs/{run_id}/outputs/{path}:
    get:
      operationId: GetOutput
      tags: [RunService]
      description: Downloads a file that a run left in outputs/.
      parameters:
        - {name: run_id, in: path, required: true, schema: {type: string, minLength: 1}}
        - $ref: "#/components/parameters/FilePath"
        - $ref: "#/components/parameters/TeamInQuery"
      responses:
        "200": {$ref: "#/components/responses/Download"}

  /api/admin/plugins:
    post:
      operationId: InstallPlugin
      tags: [PluginService]
      description: Uploads a WASM plugin.
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              required: [manifest, module]
              additionalProperties: false
              properties:
                manifest: {$ref: "#/components/schemas/PluginManifestFields"}
                module: {type: string, format: binary}
            encoding:
              manifest: {contentType: application/json}
      responses:
        "200":
          description: The plugin, which may still be loading.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Plugin"}}
  /api/build/audit/files:
    post:
      operationId: AuditFiles
      tags: [AuditService]
      description: Audits another scheduler, from files of its tasks and of its runs.
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              required: [tasks, runs]
              additionalProperties: false
              properties:
                tasks: {type: array, minItems: 1, items: {type: string, format: binary}}
                runs: {type: array, minItems: 1, items: {type: string, format: binary}}
                options: {$ref: "#/components/schemas/AuditFileOptionsFields"}
            encoding:
              options: {contentType: application/json}
      responses:
        "200":
          description: The report.
          content:
            application/json: {schema: {$ref: "#/components/schemas/AuditReport"}}

  /api/triggers/{secret}:
    post:
      operationId: CallTrigger
      tags: [TriggerService]
      description: Starts a run of the trigger's task. The task may also ask for a signature in the headers.
      security: []
      parameters:
        - $ref: "#/components/parameters/Secret"
        - $ref: "#/components/parameters/IdempotencyKey"
        - name: params
          in: query
          description: Values for the task's params, each as a query parameter of its own. Names that the task does not declare are ignored.
          style: form
          explode: true
          schema: {type: object, additionalProperties: {type: string}}
      requestBody:
        description: Up to 1 MiB of anything, which the run is given.
        content:
          application/json: {schema: {nullable: true}}
          "*/*": {schema: {type: string, format: binary}}
      responses:
        "200":
          description: The run, or in `ignored` why there is none.
          content:
            application/json: {schema: {$ref: "#/components/schemas/RunTaskNowResponse"}}

  /ping/{secret}:
    parameters:
      - $ref: "#/components/parameters/Secret"
      - $ref: "#/components/parameters/PingRun"
    post: &ping
      operationId: Ping
      tags: [PingService]
      description: Reports that a monitor's job succeeded.
      security: []
      requestBody: {$ref: "#/components/requestBodies/PingLog"}
      responses:
        "200": {$ref: "#/components/responses/OK"}
    put: {<<: *ping, operationId: PingByPut}
    get: &pingByGet
      operationId: PingByGet
      tags: [PingService]
      description: Reports that a monitor's job succeeded.
      security: []
      responses:
        "200": {$ref: "#/components/responses/OK"}
    head: {<<: *pingByGet, operationId: PingByHead}
  /ping/{secret}/{signal}:
    parameters:
      - $ref: "#/components/parameters/Secret"
      - $ref: "#/components/parameters/Signal"
      - $ref: "#/components/parameters/PingRun"
    post: {<<: *ping, operationId: Signal, description: &signal "Reports that a monitor's job began, ended or has something to say."}
    put: {<<: *ping, operationId: SignalByPut, description: *signal}
    get: {<<: *pingByGet, operationId: SignalByGet, description: *signal}
    head: {<<: *pingByGet, operationId: SignalByHead, description: *signal}

  /sign-in:
    get:
      operationId: SignInByLink
      tags: [SignInService]
      description: Spends the code of a sign-in link for a browser's cookie. Without a code, it is the sign-in page.
      security: []
      parameters:
        - {name: code, in: query, schema: {type: string}}
      responses:
        "200":
          description: The sign-in page.
          content:
            text/html: {schema: {type: string}}
        "303": {$ref: "#/components/responses/Redirect"}
    post:
      operationId: SignIn
      tags: [SignInService]
      description: Trades the caller's token for a browser's cookie.
      security:
        - token: []
      responses:
        "204":
          description: Signed in.
          headers:
            Set-Cookie: {required: true, schema: {type: string}}
  /sign-out:
    post:
      operationId: SignOut
      tags: [SignInService]
      description: Revokes the browser's cookie, if it has one.
      security: [{}, {cookie: []}]
      responses:
        "204": {$ref: "#/components/responses/Done"}
  /sign-in/options:
    get:
      operationId: GetSignInOptions
      tags: [SignInService]
      description: Tells where to sign in.
      security: []
      responses:
        "200":
          description: Where to sign in.
          content:
            application/json: {schema: {$ref: "#/components/schemas/SignInOptions"}}
  /sign-in/sso:
    get:
      operationId: BeginSingleSignOn
      tags: [SignInService]
      description: Sends a browser to the identity provider. It is a 404 where single sign-on is not set up.
      security: []
      parameters:
        - {name: next, in: query, description: The page of the web app to end on., schema: {type: string}}
      responses:
        "303": {$ref: "#/components/responses/Redirect"}
  /sign-in/sso/callback:
    get:
      operationId: FinishSingleSignOn
      tags: [SignInService]
      description: Takes the identity provider's answer, and gives the browser its cookie.
      security: []
      parameters:
        - {name: code, in: query, schema: {type: string}}
        - {name: state, in: query, schema: {type: string}}
        - {name: error, in: query, schema: {type: string}}
      responses:
        "303": {$ref: "#/components/responses/Redirect"}

  /mcp:
    post:
      operationId: CallMCP
      tags: [Server]
      description: Takes one message of the Model Context Protocol, over its Streamable HTTP transport. Use an MCP client.
      requestBody:
        required: true
        content:
          application/json: &jsonRPC {schema: {type: object, additionalProperties: true}}
      responses:
        "200": {description: The JSON-RPC answer., content: {application/json: *jsonRPC}}
        "202": {description: A notification was accepted.}
        4XX: &mcpRefusal
          description: An ErrorBody if the token is refused, and otherwise the transport's own refusal.
          content:
            application/json: *jsonRPC
            text/plain: {schema: {type: string}}
    get:
      operationId: ListenToMCP
      tags: [Server]
      description: Answers 405, which tells an MCP client that the server sends nothing unasked.
      responses:
        4XX: *mcpRefusal

  /healthz:
    get:
      operationId: CheckHealth
      tags: [Server]
      description: Tells that the api is alive.
      security: []
      responses:
        "200": {$ref: "#/components/responses/OK"}
  /readyz:
    get:
      operationId: CheckReadiness
      tags: [Server]
      description: Tells that the api can serve, or else answers 503.
      security: []
      responses:
        "200": {$ref: "#/components/responses/OK"}
  /api/openapi3.json:
    get:
      operationId: GetOpenAPI
      tags: [Server]
      description: Returns this description.
      security: []
      responses:
        "200": {$ref: "#/components/responses/Description"}
  /api/openapi.json:
    get:
      operationId: GetSwagger
      tags: [Server]
      description: Returns a description in Swagger 2 of the routes that take and answer JSON.
      security: []
      responses:
        "200": {$ref: "#/components/responses/Description"}
