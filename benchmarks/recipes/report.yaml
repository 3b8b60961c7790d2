steps:
  - skipuntil: {prefix: Report Fields}
  - splitfield: {field: Campaign, pattern: _, newfields: [Quarter, Name, ID]}
  - segment: {field: Placement, separator: /, into: Site}
  - unnest: {field: Media Buy Key, delimiter: ";", count: Buys}
