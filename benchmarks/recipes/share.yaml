steps:
  - unnest: {field: Media Buy Key, delimiter: ";", count: Buys, share: [Cost]}
