# The head of the generated OpenAPI file.
openapiOptions:
  file:
    - file: belfry/v1/account.proto
      option:
        info:
          title: Belfry
          version: v1
          description: 'An error is `{"error_code", "detail"}`. A DELETE that succeeds answers 204.'
          license:
            name: Apache-2.0
        securityDefinitions:
          security:
            bearer:
              type: TYPE_API_KEY
              in: IN_HEADER
              name: Authorization
              description: Bearer TOKEN
        security:
          - securityRequirement:
              bearer: {}
