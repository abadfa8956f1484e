"""Reading with a model on an Ollama server, through Instructor."""
