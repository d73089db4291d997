version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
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
        plugins:
          files: ["**/plugins/**", "!$test"]
          deny:
            - {pkg: github.com/langkern/langkern/core/host, desc: a plugin reaches the core only through the SDK}
            - {pkg: github.com/langkern/langkern/core/runner, desc: a plugin reaches the core only through the SDK}
        method:
          files: ["**/core/svg/**"]
          deny:
            - {pkg: github.com/langkern/langkern/core/dataset, desc: the chains never see evaluation data}
            - {pkg: os, desc: the chains never see files}
    usetesting:
      os-mkdir-temp: false # a test's own folder has too long a name for a socket

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
