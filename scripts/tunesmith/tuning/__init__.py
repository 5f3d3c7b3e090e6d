"""The tuning engine. A coordinator searches and keeps the journal; `device` runs in workers."""
