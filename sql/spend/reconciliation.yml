description: >
  Each provider's bill beside the spend that Closeout counted, by UTC day and model. It has only the days
  for which a whole bill is loaded.
added_in: 5
rows_from: [bills]
grain: [provider, billed_on, model]
columns:
  provider: {type: varchar, description: The provider., tests: [not_null]}
  billed_on: {type: date, description: The UTC day., tests: [not_null]}
  model: {type: varchar, description: As in `bills`. Null if any account's bill for the day is not split by model.}
  billed_usd: {type: double, description: The dollars on the bills of all accounts., tests: [not_null]}
  counted_usd: {type: double, description: "The metered spend at list prices, before `[cost] discount`.", tests: [not_null]}
  plan_usd: {type: double, description: "The spend that a plan covers, which is not expected on the bill."}
  included_usd: {type: double, description: As in `bills`.}
  unpriced_tokens: {type: double, description: "Metered tokens with no price, which `counted_usd` omits."}
audits:
  has_every_billed_dollar:
    description: The billed dollars of each whole day are those in `bills`.
    severity: error
    query: >
      select provider, billed_on
      from (
        select provider, billed_on, billed_usd, is_partial from bills
        union all
        select provider, billed_on, -billed_usd, false from reconciliation
      )
      group by provider, billed_on
      having not bool_or(is_partial) and abs(fsum(billed_usd)) > 0.005
