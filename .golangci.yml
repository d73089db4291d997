version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - lll
    - misspell
    - nilerr
    - unconvert
    - usetesting
  settings:
    depguard:
      rules:
        core:
          files: ["**/core/**"]
          deny:
            - {pkg: github.com/langkern/langkern/plugins, desc: the core knows no plugin}
        method:
          files: ["**/core/internal/chain/**", "!$test"]
          deny:
            - {pkg: github.com/langkern/langkern/internal/dataset, desc: the chains never see evaluation data}
            - {pkg: os, desc: the chains never see files}
    lll:
      line-length: 120
      tab-width: 4
    usetesting:
      os-mkdir-temp: false # a test's own folder has too long a name for a socket
  exclusions:
    rules:
      # A struct tag cannot be split over lines.
      - {linters: [lll], source: '`json:"[^`]*`$'}

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
