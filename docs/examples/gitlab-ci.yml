# Add to .gitlab-ci.yml in the repository that holds the release.
verify-release:
  image: debian:12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    CKPTCHECK_REPOSITORY: https://github.com/OWNER/ckptcheck.git
    CKPTCHECK_REF: v0.1.0
    GIT_LFS_SKIP_SMUDGE: "1"
    GIT_DEPTH: "0"
  before_script:
    - apt-get update && apt-get install -y --no-install-recommends ca-certificates git
    - git clone --depth 1 --branch "$CKPTCHECK_REF" "$CKPTCHECK_REPOSITORY" /tmp/ckptcheck
  script:
    - |
      set -- --lfs-pointers --complete --exclude README.md --deny digest-undeclared --deny duplicate-checkpoint
      found=$(git ls-tree --name-only "$CI_MERGE_REQUEST_DIFF_BASE_SHA" release/manifest.json)
      if [ -n "$found" ]; then
        git show "$CI_MERGE_REQUEST_DIFF_BASE_SHA:release/manifest.json" >/tmp/published.json
        set -- "$@" --baseline /tmp/published.json
      fi
      [ -z "${CKPTCHECK_PUBLIC_KEY:-}" ] || set -- "$@" --public-key "$CKPTCHECK_PUBLIC_KEY"
      [ -z "${CKPTCHECK_CA:-}" ] || set -- "$@" --ca "$CKPTCHECK_CA"
      [ -z "${CKPTCHECK_IDENTITY:-}" ] || set -- "$@" --identity "$CKPTCHECK_IDENTITY"
      /tmp/ckptcheck/scripts/run verify release "$@" --output junit=ckptcheck.xml --output html=ckptcheck.html
  artifacts:
    when: always
    paths: [ckptcheck.html]
    reports:
      junit: ckptcheck.xml
