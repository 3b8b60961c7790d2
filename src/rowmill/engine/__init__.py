"""Running recipes: the plan, its attempts, and what a run reports."""
