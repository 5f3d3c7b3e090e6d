"""Generate the C++ headers: embedded sources, the lookup and its tables, and the runtime."""
