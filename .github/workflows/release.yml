name: release

on:
  push:
    tags:
      - v[0-9]+.[0-9]+.[0-9]+
      - v[0-9]+.[0-9]+.[0-9]+-rc.[0-9]+

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    uses: ./.github/workflows/test.yml

  build:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: '1.26'
          check-latest: true
          cache: false # What is published comes from the sources alone.
      - uses: goreleaser/goreleaser-action@v7
        with:
          version: v2.11.2
          install-only: true
      - run: make dist VERSION="${GITHUB_REF_NAME#v}"
      - uses: actions/upload-artifact@v6
        with:
          name: archives
          if-no-files-found: error
          path: |
            dist/*.tar.gz
            dist/*.zip
            dist/*.deb
            dist/checksums.txt

  # Nothing is published until the action has installed these very archives on each system.
  try:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 15
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v7
        with:
          name: archives
          path: dist
      - uses: ./
        with:
          version: ${{ github.ref_name }}
          directory: dist
      - run: lodestar --version
      - if: runner.os != 'Windows'
        run: sh examples/demo.sh

  publish:
    needs: [test, try]
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: archives
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
          GH_ENTERPRISE_TOKEN: ${{ github.token }}
        run: |
          sha256sum --check checksums.txt
          case $GITHUB_REF_NAME in
            *-*) candidate=true ;;
            *) candidate=false ;;
          esac
          gh release create "$GITHUB_REF_NAME" lodestar_* checksums.txt \
            --repo "${GITHUB_SERVER_URL#*://}/$GITHUB_REPOSITORY" \
            --verify-tag --generate-notes --prerelease="$candidate"
