- id: ckptcheck
  name: ckptcheck
  description: Verify a release of model checkpoints against its manifest
  entry: ckptcheck verify
  # Installing builds the program, unless a wheel is given: see docs/ci.md.
  language: python
  # A release is checked as a whole, and a commit that only deletes a file can break it too.
  pass_filenames: false
  always_run: true
