BIN := $(CURDIR)/tools/bin
BUF := $(CURDIR)/tools/node_modules/.bin/buf
OPENCODE := $(CURDIR)/tools/opencode/node_modules/.bin/opencode
NODE_MODULES := tools/node_modules
WEB := services/api/internal/web
GENERATED := pkg/gen services/internal/store/internal/dbgen services/api/belfry.swagger.json \
	$(WEB)/types/openapi.d.ts $(WEB)/static/third_party

.PHONY: build test test-opencode generate check-generated lint

build: ## Build ./belfry.
	go build -o belfry ./services/cmd/belfry

test: ## Run every test. Needs Go, PostgreSQL's server binaries and Chromium.
	go test $(TESTFLAGS) ./...

test-opencode: $(OPENCODE) ## Run the real opencode as an outside agent, on a scripted model. Needs npm and Linux.
	go test -tags opencode -count=1 -v -run Opencode ./services/e2e

generate: $(BIN)/sqlc $(BUF) ## Regenerate code from proto/ and db/. Needs npm.
	$(BUF) format --write
	$(BUF) generate
	$(BIN)/sqlc generate
	$(NODE_MODULES)/.bin/openapi-typescript services/api/belfry.swagger.json --output $(WEB)/types/openapi.d.ts
	mkdir -p $(WEB)/static/third_party/marked
	cp $(NODE_MODULES)/marked/LICENSE $(NODE_MODULES)/marked/lib/marked.d.ts $(WEB)/static/third_party/marked
	sed '/^\/\/# sourceMappingURL/d' $(NODE_MODULES)/marked/lib/marked.esm.js >$(WEB)/static/third_party/marked/marked.js

check-generated: ## Fail if the committed generated code is stale.
	rm -rf $(GENERATED)
	$(MAKE) generate
	@stale="$$(git status --porcelain -- proto $(GENERATED))"; \
	test -z "$$stale" || { printf 'Stale generated code; run make generate:\n%s\n' "$$stale"; exit 1; }

lint: $(BIN)/golangci-lint $(BUF) ## Run the linters and the type checker.
	$(BUF) lint
	$(NODE_MODULES)/.bin/tsc --project $(WEB)
	go vet -tags opencode ./...
	$(BIN)/golangci-lint run --build-tags opencode

# The tools are modules of their own, outside the workspace, so that their
# dependencies never move the product's.
$(BIN)/sqlc: tools/go.mod
	GOWORK=off GOBIN=$(BIN) CGO_ENABLED=0 go -C tools install tool
	@touch $@

$(BIN)/golangci-lint: tools/lint/go.mod
	GOWORK=off GOBIN=$(BIN) go -C tools/lint install tool
	@touch $@

$(BUF): tools/package-lock.json
	npm --prefix tools ci --no-audit --no-fund
	@touch $@

# opencode-ai depends only on its own binaries, at its own version, so it needs no lock file.
$(OPENCODE): tools/opencode/package.json
	npm --prefix tools/opencode install --no-package-lock --no-audit --no-fund
	@touch $@
