"""The lazy table that steps and formulas work on, and the ledger of what happens to its rows."""
