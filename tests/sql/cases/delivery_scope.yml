given:
  delivery_clock: [{clock_at: "2026-10-08 12:00:00"}]
expect: [{from_at: 2026-10-02, until_at: 2026-10-09}]
