# Copy to .github/workflows/. The runners need ckptcheck on PATH, and the release at the same path.
name: Verify the registry

on:
  workflow_dispatch:
  schedule:
    - cron: "0 3 * * 0"

permissions: {}

jobs:
  shard:
    runs-on: self-hosted
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    env:
      SHARD: ${{ matrix.shard }}
      SHARDS: ${{ strategy.job-total }}
    steps:
      # Exit 1 is a fault of the release, which the merge reports. Only exit 2 fails this job.
      - run: |
          ckptcheck verify /mnt/registry/suite --strict --shard "$SHARD/$SHARDS" \
            --output "json=$RUNNER_TEMP/shard-$SHARD.json" || [ $? = 1 ]
      - uses: actions/upload-artifact@v7
        with:
          name: shard-${{ matrix.shard }}
          path: ${{ runner.temp }}/shard-${{ matrix.shard }}.json

  merge:
    needs: shard
    # It runs after a failed shard too, and then fails: a job that is skipped would count as a success.
    if: ${{ !cancelled() }}
    runs-on: self-hosted
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          merge-multiple: true
          path: ${{ runner.temp }}/shards
      - run: ckptcheck merge "$RUNNER_TEMP"/shards/*.json --format github --output "markdown=$GITHUB_STEP_SUMMARY"
