# Polars has no lookbehind, so this pattern runs in Python.
steps:
  - capture: {field: Campaign, pattern: '(?<=_)([A-Z]{2})(?= )', newfields: [Market]}
