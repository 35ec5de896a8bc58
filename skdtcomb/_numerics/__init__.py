"""Arrays in, arrays out: counts and ranks, searches, solvers and bases."""
