def aggregate_first(planner, scope, table, entries):
    return table
