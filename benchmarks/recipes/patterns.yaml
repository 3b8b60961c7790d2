steps:
  - capture: {field: Campaign, pattern: '_([A-Z]{2}) ', newfields: [Market]}
  - capture: {field: Placement, pattern: '(\d+x\d+)', newfields: [Size]}
  - replace: {field: Account, find: '\s+(Ltd|GmbH|Inc\.)$', with: '', regex: true}
