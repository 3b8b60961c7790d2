steps:
  - splitfield: {field: Campaign, pattern: _, newfields: [Quarter, Name, ID]}
  - select: {where: "Quarter != 'Q4'"}
  - map: {field: Quarter, mapping: {Q1: Winter, Q2: Spring, Q3: Summer}, into: Season}
  - addfield: {field: Kind, formula: "'Brand' if 'brand' in lower(Name) else 'Performance'"}
  - text: {fields: [Account, Name], case: title}
  - aggregate: {key: [Account, Season, Name, Kind], sum: [Clicks, Cost]}
