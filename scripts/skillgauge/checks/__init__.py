"""The checks of a task case: how each kind is read, graded and converted. `kinds` lists them."""
