"""STRAP object inventories: their types, their written rules, and their form as marks."""
