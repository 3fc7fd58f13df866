strict: true
expect: [small, base, large]
exclude: ["*.md"]
allow-import:
  - mylab.train
allow:
  - tensor-all-zero:small/model.pt
verify:
  complete: true
  output: [html=report.html]
