steps:
  - splitfield: {field: Campaign, pattern: _, newfields: [Quarter, Name, ID]}
