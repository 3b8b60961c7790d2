steps:
  - convertdates: {fields: [Date]}
  - convertnumbers: {fields: [Impressions, Clicks, CTR, Cost]}
