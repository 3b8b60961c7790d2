steps:
  - convertdates: {fields: [Date]}
  - addfield: {field: Month, formula: "startof({Date}, 'month')"}
  - splitfield: {field: Campaign, pattern: _, newfields: [Quarter, Name, ID]}
  - aggregate: {key: [Month, Name], sum: [Impressions, Clicks, Cost]}
