peer:
  target: bench
  outputs:
    bench:
      type: duckdb
      path: "{{ env_var('PEER') }}/peer.duckdb"
      threads: 2
      settings: {TimeZone: UTC}
