"""From a task's trials to grades, and from two arms' grades to a contrast."""
