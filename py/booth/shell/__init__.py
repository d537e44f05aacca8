"""What is on screen besides the thread, and how features add to it. No DOM is touched here."""
