# Pushing a tag such as v1.2.0 publishes an archive for each system, with their checksums.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: write

jobs:
  release:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # Go takes the version from the tags.
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: make test
      - run: make dist

      - name: Check that the executable names this commit, and no changes
        run: |
          tar -C "$RUNNER_TEMP" -xzf dist/langkern-linux-amd64.tar.gz
          "$RUNNER_TEMP/langkern-linux-amd64/langkern" version | grep -F "commit $(git rev-parse HEAD),"
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --notes-file CHANGELOG.md
