# Spend in euros by week, channel and market, from the exports of three ad platforms.

# Each platform's files get the same columns: Day, Campaign, Currency, Cost and Clicks.
sources:
  Google Ads:
    match: google_ads*
    steps:
      - rename: {fields: {Currency code: Currency}}
  Meta:
    match: meta*
    steps:
      - rename: {fields: {Campaign name: Campaign, Amount spent (EUR): Cost, Link clicks: Clicks}}
      - addfield: {field: Currency, value: EUR}
  LinkedIn:
    match: linkedin*
    input: {dayfirst: false}
    steps:
      - rename: {fields: {Start Date (in UTC): Day, Campaign Name: Campaign, Total Spent: Cost}}

steps:
  - rename: {fields: {Source: Channel}}
  - convertdates: {fields: Day}
  - supersede: {key: [Channel, Day], note: "Where exports overlap, the later one counts."}
  - currency: {field: Cost, from: Currency, to: EUR, date: Day, rates: rates.csv, into: Spend, decimals: 2}
  - addfield: {field: Week, formula: "startof(Day, 'week')"}

  # Campaigns are named Market_Goal_Theme. A wrong name gets its reason in a Problems column.
  - namingconvention:
      field: Campaign
      separator: _
      parts:
        - {name: Market, allowed: [UK, NL, DE]}
        - {name: Goal, allowed: [Brand, Generic, Prospecting, Retargeting]}
        - {name: Theme}
      ignore_case: true
      action: flag
  - convert:
      field: Market
      formula: "Market if isempty(Problems) else 'Unknown'"
      note: The spend of a badly named campaign still counts.

  - select: {subtable: bad, where: "not isempty(Problems)"}
  - aggregate: {subtable: bad, key: [Channel, Campaign, Problems], sum: Spend}
  - sort: {subtable: bad, key: -Spend}

  - aggregate: {key: [Week, Channel, Market], sum: [Spend, Clicks]}
  - sort: {key: [Week, Channel, Market]}

output:
  sheets: {Spend: main, Bad names: bad}
  formats: {Spend: "€#,##0.00", Clicks: "#,##0"}
