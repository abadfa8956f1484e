"""A run in a process of its own, which outlives the page that started it.

The two sides talk through files in the store's ``run`` folder, so any tab and any later server can
follow the run or stop it.
"""
