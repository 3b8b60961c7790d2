params: {owners: owners.csv}
steps:
  - join: {file: "${owners}", key: Campaign}
