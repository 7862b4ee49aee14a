"""What the entry points return: plain data with ways to use, save and show it."""
