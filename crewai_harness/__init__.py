"""Both patterns in CrewAI: a crew of asynchronous tasks, and a tool hook."""
