"""The workbench: a recipe built in the browser. Python holds the state, and the components in static/ draw it."""
