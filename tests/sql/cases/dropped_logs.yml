given:
  raw_dropped_logs:
    - {service: codex, sender_name: kim, records: 2, seen_at: 2026-10-01}
    - {service: codex, sender_name: kim, records: 3, seen_at: 2026-10-02}
    - {service: codex, records: 1}
expect:
  - {service: codex, sender: kim, records: 5, last_seen_at: 2026-10-02}
  - {service: codex, records: 1}
