"""Excel workbooks. Polars writes the sheets' XML, so each cell has its own type and no row passes through Python."""
