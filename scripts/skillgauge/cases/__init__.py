"""Case files: finding and reading them."""
