# A failure that a Go test found. Commit it: that test now tries this plan first.
format: 1
violation:
  kind: lost-message
  cause: blind-check
  key: o-1
  story: order o-1 is committed and was never delivered to cg
plan:
  seed: 1
  timing:
    scan_phase: 8s
    op_phase: 5s
    network: 700µs
    sql: 100µs
    call: 2ms
    flush: 2ms
  faults:
    - do: lose-end
      target: shop/1
      at: 700ms
      drawn: true
  only:
    - o-1
  horizon: 2m2.4s
digest: 172d21636ace19af
