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
          allow: [lodestar/worktree, lodestar/internal/gitcmd, lodestar/internal/failpoint]
          deny:
            - {pkg: lodestar/, desc: worktree and merge work on any repository}
        operations-are-above-effects:
          files:
            - $all
            - '!$test'
            - '!${config-path}/cmd/**'
            - '!${config-path}/internal/{cli,mcp,runner,watch,board,worker,schema,ops,testutil}/**'
            - '!${config-path}/tools/**'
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
        operations-know-no-front-end:
          files: ['${config-path}/internal/ops/**', '!$test']
          list-mode: lax
          deny:
            - {pkg: lodestar/internal/cli, desc: nothing is above a front end}
            - {pkg: lodestar/internal/mcp, desc: nothing is above a front end}
            - {pkg: lodestar/internal/runner, desc: nothing is above a front end}
            - {pkg: lodestar/internal/watch, desc: nothing is above a front end}
            - {pkg: lodestar/internal/board, desc: nothing is above a front end}
            - {pkg: lodestar/internal/worker, desc: nothing is above a front end}
        the-kernel-knows-no-subject:
          files: ['${config-path}/internal/ops/*.go', '!$test']
          list-mode: lax
          deny:
            - {pkg: lodestar/internal/ops/, desc: the packages of the operations are above their kernel}
        messages-import-only-what-comes-before:
          files: ['${config-path}/internal/ops/messages/**', '!$test']
          list-mode: lax
          deny:
            - {pkg: lodestar/internal/ops/, desc: see the order of the operations in docs/architecture.md}
        checks-import-only-what-comes-before:
          files: ['${config-path}/internal/ops/checks/**', '!$test']
          list-mode: lax
          allow:
            - lodestar/internal/ops/messages
          deny:
            - {pkg: lodestar/internal/ops/, desc: see the order of the operations in docs/architecture.md}
        targets-import-only-what-comes-before:
          files: ['${config-path}/internal/ops/targets/**', '!$test']
          list-mode: lax
          allow:
            - lodestar/internal/ops/messages
            - lodestar/internal/ops/checks
          deny:
            - {pkg: lodestar/internal/ops/, desc: see the order of the operations in docs/architecture.md}
        plans-import-only-what-comes-before:
          files: ['${config-path}/internal/ops/plans/**', '!$test']
          list-mode: lax
          allow:
            - lodestar/internal/ops/messages
            - lodestar/internal/ops/checks
            - lodestar/internal/ops/targets
          deny:
            - {pkg: lodestar/internal/ops/, desc: see the order of the operations in docs/architecture.md}
        merges-import-only-what-comes-before:
          files: ['${config-path}/internal/ops/merges/**', '!$test']
          list-mode: lax
          allow:
            - lodestar/internal/ops/messages
            - lodestar/internal/ops/checks
            - lodestar/internal/ops/targets
            - lodestar/internal/ops/plans
          deny:
            - {pkg: lodestar/internal/ops/, desc: see the order of the operations in docs/architecture.md}
        tasks-import-only-what-comes-before:
          files: ['${config-path}/internal/ops/tasks/**', '!$test']
          list-mode: lax
          allow:
            - lodestar/internal/ops/messages
            - lodestar/internal/ops/checks
            - lodestar/internal/ops/targets
            - lodestar/internal/ops/plans
            - lodestar/internal/ops/merges
          deny:
            - {pkg: lodestar/internal/ops/, desc: see the order of the operations in docs/architecture.md}
        landings-import-only-what-comes-before:
          files: ['${config-path}/internal/ops/landings/**', '!$test']
          list-mode: lax
          allow:
            - lodestar/internal/ops/messages
            - lodestar/internal/ops/checks
            - lodestar/internal/ops/targets
            - lodestar/internal/ops/plans
            - lodestar/internal/ops/merges
            - lodestar/internal/ops/tasks
          deny:
            - {pkg: lodestar/internal/ops/, desc: see the order of the operations in docs/architecture.md}
        agents-import-only-what-comes-before:
          files: ['${config-path}/internal/ops/agents/**', '!$test']
          list-mode: lax
          allow:
            - lodestar/internal/ops/messages
            - lodestar/internal/ops/checks
            - lodestar/internal/ops/targets
            - lodestar/internal/ops/plans
            - lodestar/internal/ops/merges
            - lodestar/internal/ops/tasks
            - lodestar/internal/ops/landings
          deny:
            - {pkg: lodestar/internal/ops/, desc: see the order of the operations in docs/architecture.md}
        flows-import-only-what-comes-before:
          files: ['${config-path}/internal/ops/flows/**', '!$test']
          list-mode: lax
          allow:
            - lodestar/internal/ops/messages
            - lodestar/internal/ops/checks
            - lodestar/internal/ops/targets
            - lodestar/internal/ops/plans
            - lodestar/internal/ops/merges
            - lodestar/internal/ops/tasks
            - lodestar/internal/ops/landings
            - lodestar/internal/ops/agents
          deny:
            - {pkg: lodestar/internal/ops/, desc: see the order of the operations in docs/architecture.md}
        report-import-only-what-comes-before:
          files: ['${config-path}/internal/ops/report/**', '!$test']
          list-mode: lax
          allow:
            - lodestar/internal/ops/messages
            - lodestar/internal/ops/checks
            - lodestar/internal/ops/targets
            - lodestar/internal/ops/plans
            - lodestar/internal/ops/merges
            - lodestar/internal/ops/tasks
            - lodestar/internal/ops/landings
            - lodestar/internal/ops/agents
            - lodestar/internal/ops/flows
          deny:
            - {pkg: lodestar/internal/ops/, desc: see the order of the operations in docs/architecture.md}
        review-import-only-what-comes-before:
          files: ['${config-path}/internal/ops/review/**', '!$test']
          list-mode: lax
          allow:
            - lodestar/internal/ops/messages
            - lodestar/internal/ops/checks
            - lodestar/internal/ops/targets
            - lodestar/internal/ops/plans
            - lodestar/internal/ops/merges
            - lodestar/internal/ops/tasks
            - lodestar/internal/ops/landings
            - lodestar/internal/ops/agents
            - lodestar/internal/ops/flows
            - lodestar/internal/ops/report
          deny:
            - {pkg: lodestar/internal/ops/, desc: see the order of the operations in docs/architecture.md}
        history-import-only-what-comes-before:
          files: ['${config-path}/internal/ops/history/**', '!$test']
          list-mode: lax
          allow:
            - lodestar/internal/ops/messages
            - lodestar/internal/ops/checks
            - lodestar/internal/ops/targets
            - lodestar/internal/ops/plans
            - lodestar/internal/ops/merges
            - lodestar/internal/ops/tasks
            - lodestar/internal/ops/landings
            - lodestar/internal/ops/agents
            - lodestar/internal/ops/flows
            - lodestar/internal/ops/report
          deny:
            - {pkg: lodestar/internal/ops/, desc: see the order of the operations in docs/architecture.md}
        team-import-only-what-comes-before:
          files: ['${config-path}/internal/ops/team/**', '!$test']
          list-mode: lax
          allow:
            - lodestar/internal/ops/messages
            - lodestar/internal/ops/checks
            - lodestar/internal/ops/targets
            - lodestar/internal/ops/plans
            - lodestar/internal/ops/merges
            - lodestar/internal/ops/tasks
            - lodestar/internal/ops/landings
            - lodestar/internal/ops/agents
            - lodestar/internal/ops/flows
            - lodestar/internal/ops/report
          deny:
            - {pkg: lodestar/internal/ops/, desc: see the order of the operations in docs/architecture.md}
        operations-start-no-git:
          files: ['${config-path}/internal/ops/**', '!$test']
          list-mode: lax
          deny:
            - {pkg: lodestar/internal/gitcmd$, desc: git plumbing belongs in internal/workspace}
        test-helpers-stay-in-tests:
          files: [$all, '!$test', '!${config-path}/internal/testutil/**', '!${config-path}/tools/**']
          list-mode: lax
          deny:
            - {pkg: lodestar/internal/testutil, desc: it is for tests}
            - {pkg: lodestar/test/, desc: it is for tests}
            - {pkg: lodestar/tools/, desc: tools are no part of the product}
        front-ends-hold-no-rules:
          files: ['${config-path}/cmd/**', '${config-path}/internal/{cli,mcp,runner,watch,board,worker}/**', '!$test']
          list-mode: lax
          deny:
            - {pkg: lodestar/internal/state, desc: go through an operation}
            - {pkg: lodestar/internal/workspace, desc: go through an operation}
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
