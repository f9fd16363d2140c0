"""Players behind one small Protocol, and the loop that has them play deals."""
