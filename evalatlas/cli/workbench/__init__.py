"""The four commands of the workbench."""
