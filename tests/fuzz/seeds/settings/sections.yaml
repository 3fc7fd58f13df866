quick: yes
format: junit
baseline: &b [a.json, hf://o/n]
allow: tensor-nan
create: {o: m.json, baseline: *b, expect-steps: "1:9:2"}
verify:
  lfs-pointers: true
  deny: [tensor-nan]
  only: []
  shard: 1/2
