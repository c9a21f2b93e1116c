"""The types of all that is saved or printed.

A record is a `TypedDict`, so it is its own JSON and costs `score` no import. `schemas` makes the JSON Schemas.
"""
