"""What is measured. A case is a stimulus that drives a run, and a pure judge of its history."""
