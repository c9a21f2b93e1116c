"""From finding to fix: auditing cases."""
