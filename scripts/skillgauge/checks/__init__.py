"""The checks of a task case: their keys, and how code grades them."""
