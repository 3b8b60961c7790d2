steps:
  - distinct: {key: [Date, Campaign]}
