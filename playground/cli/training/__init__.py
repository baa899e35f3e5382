"""Training without a screen: the job, its subprocess for user code, and its summary."""
