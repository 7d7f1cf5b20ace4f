package headrace.common;

import java.io.Serializable;

/** Window number n, from 0, starts at origin + n * slide: in nanoseconds, or in rows of a key. */
public record Windows(long length, long slide, long origin) implements Serializable {
  /** The first window that ends after {@code position}. */
  public long firstOpenAt(long position) {
    return Math.max(Math.floorDiv(position - origin - length, slide) + 1, 0);
  }

  /** The last window that starts by {@code position}. */
  public long lastBegunAt(long position) {
    return (position - origin) / slide;
  }

  public long start(long number) {
    return origin + number * slide;
  }

  public long end(long number) {
    return start(number) + length;
  }

  /** The longest panes that no window cuts. */
  public Windows panes() {
    long pane = length;
    for (long rest = slide; rest != 0; ) {
      long next = pane % rest;
      pane = rest;
      rest = next;
    }
    return new Windows(pane, pane, origin);
  }
}
