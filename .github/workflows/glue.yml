# The GLUE sweep as a matrix. Each shard keeps its replies and its results between attempts, so a
# shard that runs out of time goes on from where it was when it is run again.
name: GLUE

on:
  workflow_dispatch:
    inputs:
      spec:
        description: A built-in experiment, or a spec in this repository
        default: glue/all
  schedule:
    # GitHub removes a cache that is unused for over 7 days, and a scheduled run may start late.
    - cron: "17 3 * * 1,4"

permissions:
  contents: read

env:
  SPEC: ${{ inputs.spec || 'glue/all' }}
  LANGKERN_CACHE: ${{ github.workspace }}/.cache/replies
  HF_HOME: ${{ github.workspace }}/.cache/models

jobs:
  shard:
    runs-on: ubuntu-latest
    timeout-minutes: 330
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4, 5, 6, 7]
    env:
      SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: make build

      - name: Restore the models and data sets
        id: models
        uses: actions/cache/restore@v5
        with:
          path: .cache/models
          key: models-${{ matrix.shard }}-
          restore-keys: models-${{ matrix.shard }}-
      # Replies hold until their engine or model changes. Results are kept for one commit, so that each is scored afresh.
      - name: Restore the replies
        uses: actions/cache/restore@v5
        with:
          path: .cache/replies
          key: replies-${{ matrix.shard }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: replies-${{ matrix.shard }}-
      - name: Restore this commit's results
        uses: actions/cache/restore@v5
        with:
          path: results/shard
          key: results-${{ matrix.shard }}-${{ github.sha }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: results-${{ matrix.shard }}-${{ github.sha }}-

      # A spec here is built in or comes from this repository, so it may start its plugins and call its services.
      - run: ./langkern run "$SPEC" --trust --shard "$SHARD" --set budget.time=5h --out results/shard

      # A cache entry never changes, so this key names the files. It is new whenever any spec has downloaded more.
      - name: Name the models and data sets
        id: downloads
        if: always()
        env:
          PREFIX: models-${{ matrix.shard }}
        run: |
          mkdir -p .cache/models
          sum=$(find .cache/models -type f -printf '%P %s\n' | sort | sha256sum | cut -c1-16)
          echo "key=$PREFIX-$sum" >> "$GITHUB_OUTPUT"
      - name: Keep the models and data sets
        if: always() && steps.downloads.outputs.key != steps.models.outputs.cache-matched-key
        uses: actions/cache/save@v5
        with:
          path: .cache/models
          key: ${{ steps.downloads.outputs.key }}
      - name: Keep the replies
        if: always()
        uses: actions/cache/save@v5
        with:
          path: .cache/replies
          key: replies-${{ matrix.shard }}-${{ github.run_id }}-${{ github.run_attempt }}
      - name: Keep the results
        if: always()
        uses: actions/cache/save@v5
        with:
          path: results/shard
          key: results-${{ matrix.shard }}-${{ github.sha }}-${{ github.run_id }}-${{ github.run_attempt }}
      - if: always()
        uses: actions/upload-artifact@v6
        with:
          name: shard-${{ matrix.shard }}
          path: results/shard
          overwrite: true

  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: make build
      - uses: actions/download-artifact@v7
        with:
          pattern: shard-*
          path: shards

      - run: ./langkern merge shards/* --out results/merged

      - if: always()
        run: cat results/merged/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v6
        with:
          name: results
          path: results/merged
          overwrite: true
