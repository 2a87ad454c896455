description: >
  Each provider's bill beside the spend that Closeout counted, by UTC day and model. It has only the days
  for which a whole bill is loaded.
added_in: 5
materialized: view
columns:
  provider: {type: varchar, description: The provider.}
  billed_on: {type: date, description: The UTC day.}
  model: {type: varchar, description: As in `bills`. Null if any account's bill for the day is not split by model.}
  billed_usd: {type: double, description: The dollars on the bills of all accounts.}
  counted_usd: {type: double, description: "The metered spend at list prices, before `[cost] discount`."}
  plan_usd: {type: double, description: "The spend that a plan covers, which is not expected on the bill."}
  included_usd: {type: double, description: As in `bills`.}
  unpriced_tokens: {type: double, description: "Metered tokens with no price, which `counted_usd` omits."}
