name: test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    # .ci/run installs Debian's packages. The tests kill process trees, so something has to reap the orphans.
    # A container may make no namespaces, so the tests that need one skip here.
    container:
      image: golang:1.26
      options: --init
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Own the checkout, as git requires
        run: chown -R "$(id -u):$(id -g)" .
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - run: .ci/run

  # The whole suite has never run on macOS or Windows, so these two jobs run parts of it. See docs/limits.md.
  macos:
    runs-on: macos-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: '1.26'
      - run: make build
      - run: go test ./gitstore/... ./internal/gitcmd/... ./lease ./merge ./plan/... ./worktree
      - run: make demo

  windows:
    runs-on: windows-latest
    timeout-minutes: 30
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: '1.26'
      - run: go build -o bin/ ./cmd/...
      - run: bin/lodestar --version
      - run: go vet ./...
      - run: go test ./lease ./plan/... ./test/windows
      - run: go test ./worktree -run '^TestWindows'
