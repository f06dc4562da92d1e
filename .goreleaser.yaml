# Makes archives and checksums, and publishes nothing. Run it with: make release VERSION=1.2.3
version: 2
project_name: klogtrace

# ocb writes the collector's main package to ./dist.
dist: bin/release

before:
  hooks:
    - make collector-source VERSION={{ .Version }}

builds:
  - id: klogtrace
    binary: klogtrace
    main: ./cmd/klogtrace
    goos: [linux, darwin, windows]
    <<: &build
      goarch: [amd64, arm64]
      env: [CGO_ENABLED=0]
      flags: [-trimpath]
      ldflags: ["-s -w -X github.com/klogtrace/klogtrace/internal/version.version={{ .Version }}"]
      mod_timestamp: "{{ .CommitTimestamp }}"
  - id: otelcol-klogtrace
    binary: otelcol-klogtrace
    dir: dist
    goos: [linux]
    <<: *build

archives:
  - id: klogtrace
    ids: [klogtrace]
    name_template: &name "{{ .Binary }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, README.md, docs]
  - id: otelcol-klogtrace
    ids: [otelcol-klogtrace]
    name_template: *name
    files: [LICENSE, README.md, docs, deploy, examples]

checksum:
  name_template: checksums.txt

snapshot:
  version_template: "{{ .Env.VERSION }}"

changelog:
  disable: true

release:
  disable: true
