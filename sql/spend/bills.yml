description: >
  What each provider billed, by account, UTC day and model. Of several copies of a day only one counts,
  so the rows can be added up.
added_in: 5
rows_from: [raw_bills]
grain: [provider, account, billed_on, model]
columns:
  provider: {type: varchar, description: The provider., tests: [{accepted_values: [anthropic, openai, cursor]}]}
  account: {type: varchar, description: "The organization's id, else the name from `--set account=NAME`, else `default`.", tests: [not_null]}
  billed_on: {type: date, description: The UTC day., tests: [not_null]}
  model: {type: varchar, description: "The model without its date, or `other charges`. Null if the bill is not split by model."}
  billed_usd: {type: double, description: The dollars charged. A credit is negative., tests: [not_null]}
  included_usd: {type: double, description: The value of Cursor's requests that a plan included., tests: [not_null]}
  is_partial: {type: boolean, description: The copy was made before the day was over.}
