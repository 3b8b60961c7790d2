steps:
  - unnest: {field: Media Buy Key, delimiter: ";"}
  - unnest: {field: Creative, delimiter: "|"}
