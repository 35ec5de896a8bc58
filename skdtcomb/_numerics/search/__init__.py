"""Search for the linear score with the best AUC or operating point."""
