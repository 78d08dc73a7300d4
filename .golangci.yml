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
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    # Imports point one way: front ends, operations, effects, rules and storage. See docs/architecture.md.
    depguard:
      rules:
        rules-are-pure:
          files: ['${config-path}/plan/**', '${config-path}/lease/**', '!$test']
          list-mode: lax
          allow: [lodestar/plan, lodestar/lease, lodestar/internal/textfile]
          deny:
            - {pkg: lodestar/, desc: rules depend on no effect}
            - {pkg: os/exec, desc: rules start no process}
        storage-knows-no-plans:
          files: ['${config-path}/gitstore/**', '${config-path}/internal/gitcmd/**', '!$test']
          list-mode: lax
          allow: [lodestar/gitstore, lodestar/internal/gitcmd, lodestar/internal/failpoint]
          deny:
            - {pkg: lodestar/, desc: storage is the lowest layer}
        code-knows-no-state:
          files: ['${config-path}/worktree/**', '${config-path}/merge/**', '!$test']
          list-mode: lax
          allow: [lodestar/worktree, lodestar/internal/gitcmd, lodestar/internal/failpoint, lodestar/internal/gitcmd/indexlock]
          deny:
            - {pkg: lodestar/, desc: worktree and merge work on any repository}
        operations-are-above-effects:
          files:
            - $all
            - '!$test'
            - '!${config-path}/cmd/**'
            - '!${config-path}/internal/{cli,mcp,runner,watch,board,worker,schema,docgen,apptest}/**'
          list-mode: lax
          # The format of the worker's output, which agentcmd reads.
          allow: [lodestar/internal/worker/event]
          deny:
            - {pkg: lodestar/internal/ops, desc: only front ends call operations}
            - {pkg: lodestar/internal/schema, desc: it describes the operations}
            - {pkg: lodestar/internal/cli, desc: nothing is above a front end}
            - {pkg: lodestar/internal/mcp, desc: nothing is above a front end}
            - {pkg: lodestar/internal/runner, desc: nothing is above a front end}
            - {pkg: lodestar/internal/watch, desc: nothing is above a front end}
            - {pkg: lodestar/internal/board, desc: nothing is above a front end}
            - {pkg: lodestar/internal/worker, desc: nothing is above a front end}
        front-ends-hold-no-rules:
          files: ['${config-path}/cmd/**', '${config-path}/internal/{cli,mcp,runner,watch,board,worker}/**', '!$test']
          list-mode: lax
          deny:
            - {pkg: lodestar/internal/state, desc: go through an operation}
            - {pkg: lodestar/internal/state/exchange, desc: go through an operation}
            - {pkg: lodestar/internal/trust, desc: go through an operation}
            - {pkg: lodestar/gitstore, desc: go through an operation}
            - {pkg: lodestar/lease, desc: go through an operation}
            - {pkg: lodestar/merge, desc: go through an operation}
        sqlite-stays-in-the-companion:
          files: [$all, '!${config-path}/internal/search/*/**', '!${config-path}/cmd/lodestar-context/**']
          list-mode: lax
          deny:
            - {pkg: modernc.org/, desc: lodestar has to start quickly}
            - {pkg: lodestar/internal/search/, desc: ask lodestar-context}
        go-git-stays-in-gitstore:
          files: [$all, '!${config-path}/gitstore/**']
          list-mode: lax
          deny:
            - {pkg: github.com/go-git/, desc: its refs and repositories are not safe beside git}
    nolintlint:
      require-explanation: true
      require-specific: true
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
run:
  allow-parallel-runners: true
