"""Facts about a kernel that the rewrites and the guesses rest on. None of these changes a tree."""
