# A tag gives a draft release with every package. A run by hand only builds them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  package:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    # Three bundled libraries come from the distribution's source packages, so it is fixed.
    container:
      image: debian:12
    timeout-minutes: 45
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates git
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: The tag is the version
        if: github.ref_type == 'tag'
        run: grep -F "project(ckptcheck VERSION ${GITHUB_REF_NAME#v} " CMakeLists.txt
      - uses: mamba-org/setup-micromamba@v3
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: scripts/test
      - run: scripts/package
      - uses: actions/upload-artifact@v7
        with:
          name: packages-${{ matrix.runner }}
          path: dist
          if-no-files-found: error

  release:
    needs: package
    if: github.ref_type == 'tag'
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: packages-*
      - name: Join the two architectures
        run: |
          mkdir dist
          cat packages-*/SHA256SUMS >dist/SHA256SUMS
          mv packages-*/ckptcheck* packages-*/LICENSE* dist
          cd dist
          sha256sum --check --strict SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
