"""Selection methods. Each is a function from a `Problem` to a `SelectionPath`."""
