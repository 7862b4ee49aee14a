"""Networks of column pairs."""
