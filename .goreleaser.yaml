# Run through `make dist`, which writes build/ and sets the variables.
version: 2
project_name: lodestar

snapshot:
  version_template: '{{ .Env.VERSION }}'

archives:
  - formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    wrap_in_directory: true
    files:
      - LICENSE
      - {src: build/licenses/*, dst: licenses}
      - README.md
      - docs/*
      - {src: build/completions/*, dst: completions}
      - {src: build/man/*, dst: man/man1}

checksum:
  name_template: checksums.txt

nfpms:
  - formats: [deb]
    description: Coordinate coding agents in one git repository
    maintainer: Lodestar
    license: MIT
    section: vcs
    dependencies: ['git (>= 1:2.38)']
    contents:
      - {src: build/completions/lodestar.bash, dst: /usr/share/bash-completion/completions/lodestar}
      - {src: build/completions/_lodestar, dst: /usr/share/zsh/vendor-completions/_lodestar}
      - {src: build/completions/lodestar.fish, dst: /usr/share/fish/vendor_completions.d/lodestar.fish}
      - {src: build/man/*, dst: /usr/share/man/man1/}
      - {src: LICENSE, dst: /usr/share/doc/lodestar/copyright}
      - {src: build/licenses, dst: /usr/share/doc/lodestar/licenses, type: tree}

# Keep this last: make appends a copy for each further program under cmd/.
builds:
  - &program
    id: lodestar
    binary: lodestar
    main: ./cmd/lodestar
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ['-s -w {{ .Env.GO_LDFLAGS }}']
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
