"""Does once, in a forker, what would otherwise cost every fork its time.

None of it changes what a run does: a test compares forks with the installed commands.
"""
