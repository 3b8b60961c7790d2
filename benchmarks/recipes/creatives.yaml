steps:
  - segment: {field: Placement, separator: /, into: Site}
  - unnest: {field: Creative, delimiter: "|"}
  - aggregate: {key: [Site, Creative], sum: [Impressions], count: Rows}
