"""Run whatever rests on guesses on a CPU device, before any other device sees it."""
