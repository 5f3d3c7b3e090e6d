"""What a launch costs: its time, the conditions in which it is timed, and its energy."""
