"""Questions with witnesses, in the row format of Trace."""
