"""Images, annotations, marks and verdicts, and the state that follows from them."""
