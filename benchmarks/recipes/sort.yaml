steps:
  - sort: {key: -Cost}
