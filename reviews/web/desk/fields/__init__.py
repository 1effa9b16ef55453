"""Form fields for a JSON value, typed by its schema where there is one and else by the value.

`shapes` reads the schema, and `building` makes a tree of `controls` and `containers`, which `form` holds.
"""
