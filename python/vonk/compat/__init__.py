"""What the imports and set-up code of real scripts expect, apart from RDDs."""
