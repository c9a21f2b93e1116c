"""Which skills real conversations used."""
