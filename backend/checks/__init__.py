"""What one paper says of its evaluation, and what could not be found in it."""
