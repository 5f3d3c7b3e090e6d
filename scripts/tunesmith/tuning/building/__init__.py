"""From a configuration to a built program."""
