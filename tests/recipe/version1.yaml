# Format version 1, with every top-level key. It must open, whole, in every later release.
version: 1
params: {since: 2026-01-01}
input: {filename: File, totals: keep}
sources:
  plan: {file: plan.csv}
  ads:
    match: "in*.csv"
    input: {delimiter: ";"}
    steps:
      - skipuntil: {prefix: Report Fields}
steps:
  - splitfield: {field: Campaign, pattern: _, newfields: [Quarter, Theme], note: two parts}
  - segment: {field: Theme, separator: "[:space:]", into: Word, from: last}
  - unnest: {field: Buy, delimiter: "|", count: Buys, share: Cost}
  - select: {where: "{Day} >= ${since}"}
  - join: {table: plan, key: {Buy: ID}}
  - head: {n: 0, disabled: true}
output: {delimiter: tab}
