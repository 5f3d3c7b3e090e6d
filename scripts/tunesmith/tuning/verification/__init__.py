"""Find out which sizes a configuration may serve, before it is shortlisted."""
