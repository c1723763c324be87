"""Loop transformations, and the cost model that chooses among them."""
