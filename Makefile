BIN := $(CURDIR)/tools/bin
BUF := $(CURDIR)/tools/node_modules/.bin/buf
OPENCODE := $(CURDIR)/tools/opencode/node_modules/.bin/opencode
KUBERNETES := $(CURDIR)/tools/kubernetes
OPERATIONS := $(CURDIR)/tools/operations
SERVERS := $(CURDIR)/tools/servers
REAL_MODEL := $(CURDIR)/tools/real-model
LINTER := $(CURDIR)/tools/lint/bin/golangci-lint
CONDA := micromamba create --yes --quiet --override-channels --channel conda-forge
PLATFORMS := linux_amd64 linux_arm64 darwin_amd64 darwin_arm64
TAGS := opencode,servers,realmodel,kubernetes,operations,install,sdks
# The commit of the last release, and a build of it. Name another build in a clone that lacks the commit.
RELEASE := 41be3dd
RELEASED := tools/bin/belfry-$(RELEASE)
PACKAGES := ./... ./bench
NODE_MODULES := tools/node_modules
# One command installs all of them, the provider for the tests of single sign-on included.
NPM_TOOLS := $(BUF)
WEB := services/api/internal/web
VENDORED := $(WEB)/static/third_party
AXE := services/e2e/browser/testdata/axe-core
UNMAPPED := sed '/^\/\/\# sourceMappingURL/d'
OPENAPI := services/api/belfry.openapi.json
PYTHON_SDK := sdk/python
VENV := $(CURDIR)/$(PYTHON_SDK)/.venv/bin
TYPESCRIPT_SDK := sdk/typescript
SDK_TOOLS := $(VENV)/ruff $(TYPESCRIPT_SDK)/node_modules/.bin/tsc
GENERATED := pkg/gen services/internal/postgres/dbgen $(OPENAPI) services/api/belfry.swagger.json \
	$(WEB)/types/openapi.d.ts docs/tasks.schema.json $(VENDORED) $(AXE) \
	$(PYTHON_SDK)/src/belfry/models.py $(PYTHON_SDK)/src/belfry/_methods.py $(TYPESCRIPT_SDK)/src/models.ts $(TYPESCRIPT_SDK)/src/methods.ts

.PHONY: build dist sdks test test-real-model test-opencode test-servers test-kubernetes test-operations test-install test-sdks test-chaos generate check-generated lint

build: ## Build ./belfry.
	go build -o belfry ./services/cmd/belfry

dist: ## Build an archive for each of PLATFORMS, in dist/.
	rm -rf dist && mkdir dist
	set -e; version=$$(git describe --tags --always --dirty); for platform in $(PLATFORMS); do \
	  GOOS=$${platform%_*} GOARCH=$${platform#*_} CGO_ENABLED=0 GOWORK=off \
	    go build -buildvcs=true -trimpath -ldflags=-s -o dist/belfry ./services/cmd/belfry; \
	  tar -czf dist/belfry_$${version}_$$platform.tar.gz LICENSE README.md docs -C dist belfry; \
	done
	rm dist/belfry && cd dist && shasum -a 256 *.tar.gz >SHA256SUMS

sdks: $(SDK_TOOLS) ## Build the Python and TypeScript packages, in sdk/dist/. Needs Python and npm.
	rm -rf sdk/dist $(TYPESCRIPT_SDK)/dist
	cd $(PYTHON_SDK) && $(VENV)/hatchling build --target wheel --directory ../dist
	cd $(TYPESCRIPT_SDK) && npm pack --silent --pack-destination ../dist

test: $(NPM_TOOLS) ## Run every test. Needs Go, PostgreSQL's server binaries, Chromium and npm.
	go test -parallel 4 -timeout 20m $(TESTFLAGS) $(PACKAGES)

test-opencode: $(OPENCODE) ## Run the real opencode as an outside agent, on a scripted model. Needs npm and Linux.
	go test -tags opencode -count=1 -v -run Opencode ./services/e2e

test-servers: $(SERVERS)/node_modules/.bin/mcp-server-everything $(SERVERS)/mailpit/bin/mailpit ## Run the reference MCP server, mailpit and PgBouncer. Needs npm, micromamba and pgbouncer.
	PATH="$(SERVERS)/node_modules/.bin:$$PATH:$(SERVERS)/mailpit/bin" go test -tags servers -count=1 -v -run RealServers ./services/e2e

test-real-model: $(if $(BELFRY_MODEL),,$(REAL_MODEL)/ollama/bin/ollama $(REAL_MODEL)/weights/model.safetensors) ## Run prompts on BELFRY_MODEL, or else on a small open model. Needs micromamba and curl.
	go test -tags realmodel -count=1 -v -timeout 1h -run RealModel ./services/e2e

test-kubernetes: $(KUBERNETES)/bin/tilt ## Check k8s/ and the Tiltfile, with no cluster. Needs micromamba, and ports 8080 and 9090 to 9099.
	PATH="$(KUBERNETES)/bin:$$PATH" go test -tags kubernetes -count=1 -v -run Kubernetes ./services/e2e

test-operations: $(OPERATIONS)/compose $(OPERATIONS)/postgres-15 $(OPERATIONS)/postgres-18 ## Check the systemd units, Compose, completion and a database's upgrade. Needs micromamba, systemd, zsh and fish.
	go test -tags operations -vet=off -count=1 -v -run Operations ./services/e2e ./services/cmd/belfry/internal/unit

test-install: dist ## Run a task with this machine's archive, and with the last commit through go install.
	go test -tags install -count=1 -v -run Install ./services/e2e

test-sdks: sdks ## Install those packages outside the checkout, and run them against a real Belfry.
	go test -tags sdks -count=1 -v ./sdk

test-chaos: $(RELEASED) ## Upgrade from the last release, cause 200 faults, and check the promises. SEED picks them. Needs Linux.
	go test -count=1 -v -timeout 1h -run Chaos ./services/e2e -faults 200 -seed $(or $(SEED),2) -released $(abspath $(RELEASED))

tools/bin/belfry-$(RELEASE):
	source=$$(mktemp -d) && trap 'rm -rf "$$source"' EXIT && git archive $(RELEASE) | tar -xC "$$source" && \
		go build -C "$$source" -o $(abspath $@) ./services/cmd/belfry

generate: $(BIN)/sqlc $(BUF) $(SDK_TOOLS) ## Regenerate code from proto/ and db/. Needs npm and Python.
	$(BUF) format --write
	$(BUF) generate
	$(BIN)/sqlc generate
	$(NODE_MODULES)/.bin/openapi-typescript services/api/belfry.swagger.json --output $(WEB)/types/openapi.d.ts
	node tools/task-schema.mjs services/api/belfry.swagger.json >docs/tasks.schema.json
	$(BUF) build --as-file-descriptor-set --output - | go run ./services/api/internal/openapigen proto/http.yaml proto/openapi3.yaml >$(OPENAPI)
	cd $(PYTHON_SDK) && PATH="$(VENV):$$PATH" datamodel-codegen --input ../../$(OPENAPI) --output src/belfry/models.py
	go run ./sdk/internal/methodgen $(PYTHON_SDK)/methods.py.tmpl <$(OPENAPI) >$(PYTHON_SDK)/src/belfry/_methods.py
	$(VENV)/ruff format --quiet $(PYTHON_SDK)/src/belfry/_methods.py
	$(TYPESCRIPT_SDK)/node_modules/.bin/openapi-typescript $(OPENAPI) --root-types --root-types-no-schema-prefix --root-types-keep-casing --output $(TYPESCRIPT_SDK)/src/models.ts
	go run ./sdk/internal/methodgen $(TYPESCRIPT_SDK)/methods.ts.tmpl <$(OPENAPI) >$(TYPESCRIPT_SDK)/src/methods.ts
	mkdir -p $(VENDORED)/marked $(VENDORED)/preact $(AXE)
	cp $(NODE_MODULES)/marked/LICENSE $(NODE_MODULES)/marked/lib/marked.d.ts $(VENDORED)/marked
	$(UNMAPPED) $(NODE_MODULES)/marked/lib/marked.esm.js >$(VENDORED)/marked/marked.js
	cp $(NODE_MODULES)/preact/LICENSE $(VENDORED)/preact
	$(UNMAPPED) $(NODE_MODULES)/preact/dist/preact.mjs >$(VENDORED)/preact/preact.js
	$(UNMAPPED) $(NODE_MODULES)/preact/hooks/dist/hooks.mjs | sed 's|from"preact"|from"./preact.js"|' >$(VENDORED)/preact/hooks.js
	echo 'export * from "preact";' >$(VENDORED)/preact/preact.d.ts
	echo 'export * from "preact/hooks";' >$(VENDORED)/preact/hooks.d.ts
	cp $(NODE_MODULES)/axe-core/LICENSE* $(NODE_MODULES)/axe-core/axe.min.js $(AXE)

check-generated: ## Fail if the committed generated code is stale.
	rm -rf $(GENERATED)
	$(MAKE) generate
	@stale="$$(git status --porcelain -- proto $(GENERATED))"; \
	test -z "$$stale" || { printf 'Stale generated code; run make generate:\n%s\n' "$$stale"; exit 1; }

lint: $(LINTER) $(BUF) $(SDK_TOOLS) ## Run the linters and the type checkers. Needs npm, Python and micromamba.
	$(BUF) lint
	$(NODE_MODULES)/.bin/tsc --project $(WEB)
	$(NODE_MODULES)/.bin/eslint --config tools/eslint.config.mjs $(WEB)/static
	npm --prefix $(TYPESCRIPT_SDK) run --silent lint
	cd $(PYTHON_SDK) && $(VENV)/ruff check && $(VENV)/ruff format --check && $(VENV)/mypy
	go vet -tags $(TAGS) ./... ./bench
	GOOS=wasip1 GOARCH=wasm go vet ./pkg/plugin/guest ./examples/wasm ./services/e2e/testdata/unruly
	$(LINTER) run --build-tags $(TAGS) ./... ./bench ./services/e2e/testdata/unruly

# The tools are a module of their own, outside the workspace, so that their
# dependencies never move the product's.
$(BIN)/sqlc: tools/go.mod
	GOWORK=off GOBIN=$(BIN) CGO_ENABLED=0 go -C tools install tool
	@touch $@

# Building this one would take minutes.
$(LINTER):
	$(CONDA) --prefix $(CURDIR)/tools/lint golangci-lint=2.12

$(BUF): tools/package-lock.json
	npm --prefix tools ci --no-audit --no-fund
	@touch $@

$(VENV)/ruff: $(PYTHON_SDK)/requirements-dev.txt
	python3 -m venv $(PYTHON_SDK)/.venv
	$(VENV)/pip install --quiet --no-compile --requirement $<
	@touch $@

$(TYPESCRIPT_SDK)/node_modules/.bin/tsc: $(TYPESCRIPT_SDK)/package-lock.json
	npm --prefix $(TYPESCRIPT_SDK) ci --no-audit --no-fund
	@touch $@

# opencode-ai depends only on its own binaries, at its own version, so it needs no lock file.
$(OPENCODE): tools/opencode/package.json
	npm --prefix tools/opencode install --no-package-lock --no-audit --no-fund
	@touch $@

$(REAL_MODEL)/ollama/bin/ollama:
	$(CONDA) --prefix $(REAL_MODEL)/ollama 'ollama=0.24=cpu*'

$(REAL_MODEL)/weights/model.safetensors:
	curl --no-progress-meter --fail --fail-early --location --remove-on-error --create-dirs --output '$(@D)/#1' \
	  'https://huggingface.co/HuggingFaceTB/SmolLM2-360M-Instruct/resolve/main/{config.json,tokenizer.json,tokenizer_config.json,special_tokens_map.json,model.safetensors}'

$(OPERATIONS)/compose:
	$(CONDA) --prefix $@ docker-compose

$(OPERATIONS)/postgres-%:
	$(CONDA) --prefix $@ postgresql=$*

$(KUBERNETES)/bin/tilt:
	$(CONDA) --prefix $(KUBERNETES) tilt=0.36 kubernetes-server=1.34 kubernetes-client=1.34 etcd

$(SERVERS)/node_modules/.bin/mcp-server-everything:
	npm install --prefix $(SERVERS) --no-save --no-audit --no-fund @modelcontextprotocol/server-everything@2026.8.31

$(SERVERS)/mailpit/bin/mailpit:
	$(CONDA) --prefix $(SERVERS)/mailpit mailpit=1.30
