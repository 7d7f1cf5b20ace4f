"""One HTML page on a run or a folder of figures, and the answer that it opens with."""
