# A row of `bills`: provider, account, day, model, billed, included, and whether the day is partial.
shapes:
  - &sonnet {currency: USD, amount: "123.45", description: SECRET, model: claude-sonnet-4-5-20250929, workspace_id: SECRET}
  - &line {object: organization.costs.result, organization_id: org-a, project_id: SECRET, api_key_id: SECRET}

every_format:
  files:
    anthropic.json:
      - has_more: false
        data:
          - starting_at: "2026-10-01T00:00:00Z"
            ending_at: "2026-10-02T00:00:00Z"
            results:
              - *sonnet
              - {<<: *sonnet, amount: "100"}
              - {<<: *sonnet, amount: "50", model: null}
          - {starting_at: "2026-10-02T00:00:00Z", ending_at: "2026-10-03T00:00:00Z", results: []}
          - {starting_at: "2026-10-09T00:00:00Z", ending_at: "2026-10-10T00:00:00Z", results: [{amount: 7}]}
    openai.jsonl:
      - object: page
        data:
          - start_time: 1790812800
            end_time: 1790899200
            results:
              - {<<: *line, amount: {value: 1.5, currency: usd}, line_item: "gpt-5.4-2026-03-05, input"}
              - {<<: *line, amount: {value: "0.5"}, line_item: "batch api | gpt-5.4, output", project_id: other}
              - {<<: *line, amount: {value: 0.25}, line_item: web search tool calls}
              - {<<: *line, line_item: "o3, input"}
      - {object: page, data: [{start_time: 1790899200, end_time: 1790985600, results: []}]}
    openai.csv: |
      start_time,end_time,start_time_iso,end_time_iso,amount_value,amount_currency,line_item,project_id,organization_id
      1790985600,1791072000,,,0.75,usd,"o3, input",SECRET,org-a
      1790985600,1791072000,,,0E-6176,usd,"o3, cached input",SECRET,org-a
    console.csv: |
      usage_date_utc,model,workspace,api_key,usage_type,context_window,token_type,cost_usd,cost_type
      2026-10-03,Claude Haiku 4.5,SECRET,SECRET,message,≤ 200k,output,0.05,token
      2026-10-03,Claude Haiku 4.5,Default,SECRET,message,≤ 200k,output,1.00,token
      2026-10-04,--,Default,SECRET,--,--,--,0.02,web_search
    cursor.csv: |
      Date,User,Kind,Model,Max Mode,Input (w/ Cache Write),Input (w/o Cache Write),Cache Read,Output Tokens,Total Tokens,Cost
      "2026-10-01T23:59:00.300Z","SECRET","On-Demand","claude-4.5-sonnet-thinking","No","0","1","0","1","2","0.40"
      "2026-10-01T23:59:00.300Z","SECRET","On-Demand","claude-4.5-sonnet-thinking","No","0","1","0","1","2","0.40"
      "2026-10-01T09:00:00.200Z","SECRET","Errored, Not Charged","auto","No","0","1","0","1","2","9.00"
      "2026-10-01T09:00:00.100Z","SECRET","Included","auto","No","0","1","0","1","2","0.003"
      "2026-10-01T09:00:00.000Z","SECRET","Included","auto","No","0","1","0","1","2","Included"
  bills:
    - [anthropic, default, "2026-10-01", claude-sonnet-4-5, 2.2345, 0, false]
    - [anthropic, default, "2026-10-01", other charges, 0.5, 0, false]
    - [anthropic, default, "2026-10-02", other charges, 0, 0, false]
    - [anthropic, default, "2026-10-03", claude-haiku-4-5, 1.05, 0, false]
    - [anthropic, default, "2026-10-04", other charges, 0.02, 0, false]
    - [anthropic, default, "2026-10-09", null, 0.07, 0, true]
    - [cursor, default, "2026-10-01", auto, 0, 0.003, false]
    - [cursor, default, "2026-10-01", claude-sonnet-4-5, 0.8, 0, false]
    - [openai, org-a, "2026-10-01", gpt-5.4, 2, 0, false]
    - [openai, org-a, "2026-10-01", other charges, 0.25, 0, false]
    - [openai, org-a, "2026-10-02", other charges, 0, 0, false]
    - [openai, org-a, "2026-10-03", o3, 0.75, 0, false]

bad_bills_and_usage_reports:
  files:
    a.jsonl:
      - &day {starting_at: "2026-10-01T00:00:00Z", ending_at: "2026-10-02T00:00:00Z", results: [*sonnet]}
      - {<<: *day, results: [{amount: lots}]}
    b.json: [{data: [{<<: *day, results: [{amount: "1", currency: EUR}]}]}]
    c.json: [{data: [{<<: *day, ending_at: "2026-10-08T00:00:00Z"}]}]
    d.json: [{data: [{<<: *day, results: [{amount: "NaN"}]}]}]
    e.json: [{data: [{<<: *day, results: [{uncached_input_tokens: 5}]}]}]
    f.json: [{data: [{date: "2026-10-01", actor: {email_address: SECRET}, model_breakdown: []}]}]
    g.json: [{data: [{start_time: 1790812800, end_time: 1790816400, results: [{object: organization.usage.completions.result}]}]}]
    h.json: [{data: [{start_time: 1790812800000, end_time: 1790899200000, results: []}]}]
    i.csv: |
      usage_date_utc,model,workspace,api_key,cost_usd
      2026-10-03,Claude Haiku 4.5,Default,SECRET,0.05
      2026-10-03,Claude Haiku 4.5,Default,SECRET,
    j.csv: |
      usage_date_utc,model_version,api_key,workspace,usage_output_tokens
      2026-10-03,claude-haiku-4-5,SECRET,Default,5
    k.csv: |
      Date,Kind,Model,Input (w/ Cache Write),Cost
      2026-10-01T09:00:00Z,Bartered,auto,0,0.5
    l.json: [{totalUsageEventsCount: 1, usageEvents: [{userEmail: SECRET}]}]
  quarantined:
    - "a.jsonl:2 results[].amount is wrong"
    - 'b.json:1 the currency is not US dollars: "EUR". Nothing in this file was loaded'
    - "c.json:1 a bucket is not within one UTC day"
    - "d.json:1 an amount is not a number"
    - "e.json:1 the file is one of Anthropic's usage reports"
    - "f.json:1 the file is one of Anthropic's usage reports"
    - "g.json:1 the file is OpenAI's usage report"
    - "h.json:1 start_time or end_time is not in epoch seconds"
    - "i.csv:3 cost_usd is missing"
    - "j.csv:1 the file is one of Anthropic's usage reports"
    - "k.csv:2 Kind does not say"
    - "l.json:1 the file is from Cursor's API"
