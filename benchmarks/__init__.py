"""Speed, memory and token targets. Not part of the installed product."""
