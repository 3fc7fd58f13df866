# Copy to .github/workflows/ in the repository that holds the release.
name: Release gate

on:
  pull_request:
    paths: ["release/**"]

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    steps:
      # Git LFS files stay pointers. The second commit fetched is the branch that this one would be merged into.
      - uses: actions/checkout@v7
        with:
          fetch-depth: 2

      - name: Take the published manifest, if there is one
        id: published
        run: |
          found=$(git ls-tree --name-only HEAD^1 release/manifest.json)
          if [ -n "$found" ]; then
            git show HEAD^1:release/manifest.json >"$RUNNER_TEMP/published.json"
            echo "manifest=$RUNNER_TEMP/published.json" >>"$GITHUB_OUTPUT"
          fi

      - uses: OWNER/ckptcheck@v0.1.0
        with:
          path: release
          baseline: ${{ steps.published.outputs.manifest }}
          lfs-pointers: true
          complete: true
          exclude: |
            README.md
            .gitattributes
