name: ckptcheck
description: Verify a release of model checkpoints against its manifest, with annotations and a job summary
branding:
  icon: check-circle
  color: green

inputs:
  path:
    description: The release folder, or its manifest; several, one a line
    default: .
  settings:
    description: A YAML file of options; the other inputs outrank it
  root:
    description: Where the manifest's paths start, if it cannot be inferred
  baseline:
    description: The manifest that is already published; its entries must not have changed
  recursive:
    description: Verify every release beneath each path
    default: "false"
  lfs-pointers:
    description: Accept Git LFS pointers that have the declared digest and size
    default: "false"
  quick:
    description: Check sizes, headers and configs without reading the weights
    default: "false"
  complete:
    description: Fail on any file that is neither listed nor excluded
    default: "false"
  ignore-missing:
    description: Skip an entry when none of its files is there
    default: "false"
  strict:
    description: Fail on warnings too
    default: "false"
  expect:
    description: Entries that the release must hold, separated by commas
  expect-step:
    description: The step that every checked entry must be at
  only:
    description: The entries to check, one a line
  exclude:
    description: Globs of files that need not be listed, one a line
  allow:
    description: Rules to lower to notes, one RULE or RULE:GLOB a line
  allow-import:
    description: Pickle imports or modules to trust, one a line
  deny:
    description: Rules to raise to errors, one a line, besides digest-undeclared and duplicate-checkpoint
  public-key:
    description: A PEM file with the public key that must have signed the release
  ca:
    description: A PEM file with the authority whose certificate must have signed the release
  identity:
    description: The URI that the signer's certificate must name
  package:
    description: >-
      A wheel, tarball or .deb of ckptcheck to run, as PATH or as URL#sha256=DIGEST.
      Without this or executable, the action builds ckptcheck
  executable:
    description: An installed ckptcheck to run

outputs:
  verdict:
    description: pass, fail, or error when the release could not be verified
    value: ${{ steps.verify.outputs.verdict }}
  reports:
    description: A folder with report.json, report.html, report.md and report.sarif; not set when the verdict is error
    value: ${{ steps.verify.outputs.reports }}

runs:
  using: composite
  steps:
    # Inputs travel in the environment, so that no shell ever parses them.
    - id: verify
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action"'
      env:
        INPUT_PATH: ${{ inputs.path }}
        INPUT_SETTINGS: ${{ inputs.settings }}
        INPUT_ROOT: ${{ inputs.root }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_RECURSIVE: ${{ inputs.recursive }}
        INPUT_LFS_POINTERS: ${{ inputs.lfs-pointers }}
        INPUT_QUICK: ${{ inputs.quick }}
        INPUT_COMPLETE: ${{ inputs.complete }}
        INPUT_IGNORE_MISSING: ${{ inputs.ignore-missing }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_EXPECT: ${{ inputs.expect }}
        INPUT_EXPECT_STEP: ${{ inputs.expect-step }}
        INPUT_ONLY: ${{ inputs.only }}
        INPUT_EXCLUDE: ${{ inputs.exclude }}
        INPUT_ALLOW: ${{ inputs.allow }}
        INPUT_ALLOW_IMPORT: ${{ inputs.allow-import }}
        INPUT_DENY: ${{ inputs.deny }}
        INPUT_PUBLIC_KEY: ${{ inputs.public-key }}
        INPUT_CA: ${{ inputs.ca }}
        INPUT_IDENTITY: ${{ inputs.identity }}
        INPUT_PACKAGE: ${{ inputs.package }}
        INPUT_EXECUTABLE: ${{ inputs.executable }}
