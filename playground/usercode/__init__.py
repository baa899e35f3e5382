"""Users' Python code: loading it, and running it in a subprocess."""
