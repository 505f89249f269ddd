FROM golang:1.26 AS build
WORKDIR /src
ENV GOWORK=off CGO_ENABLED=0
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    go build -trimpath -o /belfry ./services/cmd/belfry

# Not an empty image, because commands and agents need a shell, and repositories need git.
FROM debian:stable-slim AS base
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates curl git tini \
    && rm -rf /var/lib/apt/lists/* && useradd --uid 65532 --home-dir /tmp belfry && install -d -o 65532 -g 65532 -m 700 /data
ENTRYPOINT ["tini", "--", "belfry"]

# For executors: what scripts, stdio MCP servers and outside agents commonly need. Add the programs that your tasks use.
FROM base AS full
RUN apt-get update && apt-get install -y --no-install-recommends jq nodejs npm pipx python3 python3-pip python3-venv unzip \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /belfry /usr/local/bin/belfry
USER 65532:65532

FROM base AS slim
COPY --from=build /belfry /usr/local/bin/belfry
USER 65532:65532
