version: v2
managed:
  enabled: true
  override:
    - file_option: go_package_prefix
      value: github.com/belfry-scheduler/belfry/pkg/gen
plugins:
  - local: tools/bin/protoc-gen-go
    out: pkg/gen
    opt: paths=source_relative
  - local: tools/bin/protoc-gen-go-grpc
    out: pkg/gen
    # The servers change with the protos, so one that lacks a method should not compile.
    opt: paths=source_relative,require_unimplemented_servers=false
  - local: tools/bin/protoc-gen-grpc-gateway
    out: pkg/gen
    opt:
      - paths=source_relative
      - grpc_api_configuration=proto/http.yaml
  - local: tools/bin/protoc-gen-openapiv2
    out: services/api
    strategy: all
    opt:
      - grpc_api_configuration=proto/http.yaml
      - openapi_configuration=proto/openapi.yaml
      - allow_merge=true
      - merge_file_name=belfry
      - json_names_for_fields=false
      - openapi_naming_strategy=simple
      - disable_default_errors=true
