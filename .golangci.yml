version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    # Imports point one way. Each rule denies the module, and allows the layers below.
    depguard:
      rules:
        temporal:
          list-mode: lax
          files: ["!**/runtime/work/temporal/*.go"]
          deny:
            - pkg: go.temporal.io/
              desc: only runtime/work/temporal imports Temporal
        cluster:
          list-mode: lax
          files: ["**/runtime/work/temporal/*.go", "!$test"]
          allow:
            - github.com/tagsync/terraform-provider-tagsync/runtime/wait$
            - github.com/tagsync/terraform-provider-tagsync/runtime/api$
            - github.com/tagsync/terraform-provider-tagsync/runtime/store$
            - github.com/tagsync/terraform-provider-tagsync/runtime/transport$
            - github.com/tagsync/terraform-provider-tagsync/runtime/work$
          deny: &module
            - pkg: github.com/tagsync/terraform-provider-tagsync/
              desc: imports point one way; see the architecture guide
        series:
          list-mode: lax
          files: ["**/runtime/series/*.go", "**/runtime/formula/*.go", "**/runtime/wait/*.go", "!$test"]
          deny: *module
        mapping:
          list-mode: lax
          files: ["**/runtime/mapping/*.go", "**/runtime/plan/*.go", "!$test"]
          allow:
            - github.com/tagsync/terraform-provider-tagsync/runtime/series$
          deny: *module
        api:
          list-mode: lax
          files: ["**/runtime/api/*.go", "!$test"]
          allow:
            - github.com/tagsync/terraform-provider-tagsync/runtime/series$
            - github.com/tagsync/terraform-provider-tagsync/runtime/mapping$
            - github.com/tagsync/terraform-provider-tagsync/runtime/plan$
          deny: *module
        client:
          list-mode: lax
          files: ["**/runtime/client/*.go", "**/runtime/table/*.go", "!$test"]
          allow:
            - github.com/tagsync/terraform-provider-tagsync/runtime/wait$
            - github.com/tagsync/terraform-provider-tagsync/runtime/api$
          deny: *module
        home:
          list-mode: lax
          files: ["**/runtime/home/*.go", "!$test"]
          deny: *module
        sqldb:
          list-mode: lax
          files: ["**/runtime/sqldb/*.go", "!$test"]
          allow:
            - github.com/tagsync/terraform-provider-tagsync/runtime/series$
          deny: *module
        stage:
          list-mode: lax
          files: ["**/runtime/connector/stage/*.go", "!$test"]
          allow:
            - github.com/tagsync/terraform-provider-tagsync/runtime/wait$
            - github.com/tagsync/terraform-provider-tagsync/runtime/series$
            - github.com/tagsync/terraform-provider-tagsync/runtime/plan$
            - github.com/tagsync/terraform-provider-tagsync/runtime/api$
            - github.com/tagsync/terraform-provider-tagsync/runtime/sqldb$
            - github.com/tagsync/terraform-provider-tagsync/runtime/transport$
            - github.com/tagsync/terraform-provider-tagsync/runtime/connector$
          deny: *module
        store:
          list-mode: lax
          files: ["**/runtime/store/*.go", "**/runtime/transport/*.go", "!$test"]
          allow:
            - github.com/tagsync/terraform-provider-tagsync/runtime/wait$
            - github.com/tagsync/terraform-provider-tagsync/runtime/series$
            - github.com/tagsync/terraform-provider-tagsync/runtime/mapping$
            - github.com/tagsync/terraform-provider-tagsync/runtime/plan$
            - github.com/tagsync/terraform-provider-tagsync/runtime/api$
            - github.com/tagsync/terraform-provider-tagsync/runtime/sqldb$
          deny: *module
        state:
          list-mode: lax
          files: ["**/runtime/state/*.go", "**/runtime/dblock/*.go", "!$test"]
          allow:
            - github.com/tagsync/terraform-provider-tagsync/runtime/wait$
            - github.com/tagsync/terraform-provider-tagsync/runtime/api$
            - github.com/tagsync/terraform-provider-tagsync/runtime/dblock$
            - github.com/tagsync/terraform-provider-tagsync/runtime/home$
            - github.com/tagsync/terraform-provider-tagsync/runtime/sqldb$
            - github.com/tagsync/terraform-provider-tagsync/runtime/store$
          deny: *module
        work:
          list-mode: lax
          files: ["**/runtime/work/*.go", "!$test"]
          allow:
            - github.com/tagsync/terraform-provider-tagsync/runtime/wait$
            - github.com/tagsync/terraform-provider-tagsync/runtime/series$
            - github.com/tagsync/terraform-provider-tagsync/runtime/mapping$
            - github.com/tagsync/terraform-provider-tagsync/runtime/plan$
            - github.com/tagsync/terraform-provider-tagsync/runtime/api$
            - github.com/tagsync/terraform-provider-tagsync/runtime/store$
          deny: *module
        connectors:
          list-mode: lax
          files: ["**/runtime/connector/**", "!**/stage/*.go", "!**/connectortest/*.go", "!**/tabletest/*.go", "!$test"]
          allow:
            - github.com/tagsync/terraform-provider-tagsync/runtime/wait$
            - github.com/tagsync/terraform-provider-tagsync/runtime/series$
            - github.com/tagsync/terraform-provider-tagsync/runtime/mapping$
            - github.com/tagsync/terraform-provider-tagsync/runtime/plan$
            - github.com/tagsync/terraform-provider-tagsync/runtime/api$
            - github.com/tagsync/terraform-provider-tagsync/runtime/transport$
            - github.com/tagsync/terraform-provider-tagsync/runtime/connector$
          deny: *module
        engines:
          list-mode: lax
          files: ["**/runtime/tags/*.go", "**/runtime/values/*.go", "!$test"]
          allow:
            - github.com/tagsync/terraform-provider-tagsync/runtime/wait$
            - github.com/tagsync/terraform-provider-tagsync/runtime/formula$
            - github.com/tagsync/terraform-provider-tagsync/runtime/series$
            - github.com/tagsync/terraform-provider-tagsync/runtime/mapping$
            - github.com/tagsync/terraform-provider-tagsync/runtime/plan$
            - github.com/tagsync/terraform-provider-tagsync/runtime/api$
            - github.com/tagsync/terraform-provider-tagsync/runtime/store$
            - github.com/tagsync/terraform-provider-tagsync/runtime/work$
            - github.com/tagsync/terraform-provider-tagsync/runtime/connector$
          deny: *module
        assets:
          list-mode: lax
          files: ["**/runtime/assets/*.go", "!$test"]
          allow:
            - github.com/tagsync/terraform-provider-tagsync/runtime/mapping$
            - github.com/tagsync/terraform-provider-tagsync/runtime/series$
            - github.com/tagsync/terraform-provider-tagsync/runtime/plan$
            - github.com/tagsync/terraform-provider-tagsync/runtime/api$
            - github.com/tagsync/terraform-provider-tagsync/runtime/store$
            - github.com/tagsync/terraform-provider-tagsync/runtime/connector$
            - github.com/tagsync/terraform-provider-tagsync/runtime/tags$
          deny: *module
        views:
          list-mode: lax
          files: ["**/runtime/views/*.go", "!$test"]
          allow:
            - github.com/tagsync/terraform-provider-tagsync/runtime/wait$
            - github.com/tagsync/terraform-provider-tagsync/runtime/formula$
            - github.com/tagsync/terraform-provider-tagsync/runtime/series$
            - github.com/tagsync/terraform-provider-tagsync/runtime/plan$
            - github.com/tagsync/terraform-provider-tagsync/runtime/api$
            - github.com/tagsync/terraform-provider-tagsync/runtime/store$
            - github.com/tagsync/terraform-provider-tagsync/runtime/connector$
            - github.com/tagsync/terraform-provider-tagsync/runtime/tags$
            - github.com/tagsync/terraform-provider-tagsync/runtime/values$
          deny: *module
        doctor:
          list-mode: lax
          files: ["**/runtime/doctor/*.go", "!$test"]
          allow:
            - github.com/tagsync/terraform-provider-tagsync/runtime/wait$
            - github.com/tagsync/terraform-provider-tagsync/runtime/series$
            - github.com/tagsync/terraform-provider-tagsync/runtime/mapping$
            - github.com/tagsync/terraform-provider-tagsync/runtime/plan$
            - github.com/tagsync/terraform-provider-tagsync/runtime/api$
            - github.com/tagsync/terraform-provider-tagsync/runtime/connector$
            - github.com/tagsync/terraform-provider-tagsync/runtime/transport$
          deny: *module
        control:
          list-mode: lax
          files: ["**/runtime/control/*.go", "!$test"]
          allow:
            - github.com/tagsync/terraform-provider-tagsync/runtime/wait$
            - github.com/tagsync/terraform-provider-tagsync/runtime/series$
            - github.com/tagsync/terraform-provider-tagsync/runtime/mapping$
            - github.com/tagsync/terraform-provider-tagsync/runtime/plan$
            - github.com/tagsync/terraform-provider-tagsync/runtime/api$
            - github.com/tagsync/terraform-provider-tagsync/runtime/store$
            - github.com/tagsync/terraform-provider-tagsync/runtime/work$
            - github.com/tagsync/terraform-provider-tagsync/runtime/connector$
            - github.com/tagsync/terraform-provider-tagsync/runtime/transport$
            - github.com/tagsync/terraform-provider-tagsync/runtime/doctor$
            - github.com/tagsync/terraform-provider-tagsync/runtime/tags$
            - github.com/tagsync/terraform-provider-tagsync/runtime/values$
            - github.com/tagsync/terraform-provider-tagsync/runtime/views$
            - github.com/tagsync/terraform-provider-tagsync/runtime/assets$
          deny: *module
        server:
          list-mode: lax
          files: ["**/runtime/server/*.go", "!$test"]
          allow:
            - github.com/tagsync/terraform-provider-tagsync/runtime/api$
            - github.com/tagsync/terraform-provider-tagsync/runtime/control$
          deny: *module
        console:
          list-mode: lax
          files: ["**/runtime/console/*.go", "!$test"]
          allow:
            - github.com/tagsync/terraform-provider-tagsync/runtime/api$
            - github.com/tagsync/terraform-provider-tagsync/runtime/table$
            - github.com/tagsync/terraform-provider-tagsync/runtime/control$
          deny: *module
        embedded:
          list-mode: lax
          files: ["**/internal/embedded/*.go", "!$test"]
          allow:
            - github.com/tagsync/terraform-provider-tagsync/runtime/wait$
            - github.com/tagsync/terraform-provider-tagsync/runtime/api$
            - github.com/tagsync/terraform-provider-tagsync/runtime/client$
            - github.com/tagsync/terraform-provider-tagsync/runtime/home$
          deny: *module
        system:
          list-mode: lax
          files: ["**/internal/system/*.go", "!$test"]
          allow:
            - github.com/tagsync/terraform-provider-tagsync/runtime/wait$
            - github.com/tagsync/terraform-provider-tagsync/runtime/home$
            - github.com/tagsync/terraform-provider-tagsync/runtime/state$
            - github.com/tagsync/terraform-provider-tagsync/internal/embedded$
          deny: *module
        provider:
          list-mode: lax
          files: ["**/internal/provider/*.go", "!$test"]
          allow:
            - github.com/tagsync/terraform-provider-tagsync/runtime/series$
            - github.com/tagsync/terraform-provider-tagsync/runtime/api$
            - github.com/tagsync/terraform-provider-tagsync/runtime/client$
            - github.com/tagsync/terraform-provider-tagsync/internal/embedded$
            - github.com/tagsync/terraform-provider-tagsync/runtime/mapping$
            - github.com/tagsync/terraform-provider-tagsync/internal/taglist$
            - github.com/tagsync/terraform-provider-tagsync/internal/mappingfile$
          deny: *module
        formats:
          list-mode: lax
          files: ["**/internal/taglist/*.go", "**/internal/mappingfile/*.go", "**/internal/report/*.go", "**/internal/spreadsheet/*.go", "**/internal/valuefile/*.go", "!$test"]
          allow:
            - github.com/tagsync/terraform-provider-tagsync/internal/spreadsheet$
            - github.com/tagsync/terraform-provider-tagsync/runtime/series$
            - github.com/tagsync/terraform-provider-tagsync/runtime/mapping$
            - github.com/tagsync/terraform-provider-tagsync/runtime/api$
          deny: *module
        cli:
          list-mode: lax
          files: ["**/internal/cli/*.go", "!$test"]
          allow:
            - github.com/tagsync/terraform-provider-tagsync/runtime/api$
            - github.com/tagsync/terraform-provider-tagsync/runtime/client$
            - github.com/tagsync/terraform-provider-tagsync/runtime/home$
            - github.com/tagsync/terraform-provider-tagsync/runtime/service$
            - github.com/tagsync/terraform-provider-tagsync/runtime/table$
            - github.com/tagsync/terraform-provider-tagsync/runtime/state$
            - github.com/tagsync/terraform-provider-tagsync/internal/system$
            - github.com/tagsync/terraform-provider-tagsync/runtime/plan$
            - github.com/tagsync/terraform-provider-tagsync/internal/embedded$
            - github.com/tagsync/terraform-provider-tagsync/internal/report$
            - github.com/tagsync/terraform-provider-tagsync/internal/valuefile$
            - github.com/tagsync/terraform-provider-tagsync/internal/sim/
          deny: *module
        simulators:
          list-mode: lax
          files: ["**/internal/sim/**", "!$test"]
          allow:
            - github.com/tagsync/terraform-provider-tagsync/internal/sim/
          deny: *module
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/tagsync/terraform-provider-tagsync]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
