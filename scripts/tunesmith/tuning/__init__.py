"""The tuning engine: propose, compile, check, measure, choose. Start reading at `engine`.

It takes cases, workers and a folder for the journal. Its caller owns the event loop, and only
worker processes load a driver or change their own environment.
"""
