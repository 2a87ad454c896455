# tests/producers/test_bills.py has the rules for copies, from the files on.
shapes:
  - &day {provider: anthropic, starts_at: 2026-10-01, is_whole_account: true, is_partial: false, may_be_cut: false, copied_at: 2026-10-03, copy_digest: a}
  - &row {provider: anthropic, billed_on: 2026-10-01, included_usd: 0, is_partial: false}
given:
  raw_bills:
    - {<<: *day, event_id: 1, charges: [{model: replaced, billed_usd: 9, included_usd: 0}]}
    - <<: *day
      event_id: 2
      copied_at: 2026-10-04
      copy_digest: b
      charges:
        - {model: claude-3-5-haiku-20241022, billed_usd: 1, included_usd: 0}
        - {model: Claude Haiku 3.5, billed_usd: 2, included_usd: 0}
        - {model: claude-sonnet-4-0, billed_usd: -1, included_usd: 0}
    - {<<: *day, event_id: 3, charges: [{billed_usd: 5, included_usd: 0}]}
  defaults_by_event: [{event_id: 3, name: account, value: Labs}]
expect:
  - {<<: *row, account: default, model: claude-haiku-3-5, billed_usd: 3}
  - {<<: *row, account: default, model: claude-sonnet-4, billed_usd: -1}
  - {<<: *row, account: labs, billed_usd: 5}
