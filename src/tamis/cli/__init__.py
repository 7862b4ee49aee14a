"""The command line. It renders results and computes nothing."""
