steps:
  - splitfield: {field: Campaign, pattern: _, newfields: [Quarter, Theme, ID]}
  - unnest: {field: Media buys, delimiter: ";", share: [Clicks, Cost]}
