"""Every option, declared once for Python and the command line. Imports nothing heavy."""
