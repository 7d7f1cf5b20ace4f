package headrace.common;

/**
 * When the tuples were due and sent by which one source ended its latest time windows. They pass
 * the system by, since its watermarks can carry nothing.
 */
final class Firings {
  // More windows than fit in the queues between a source and a sink.
  private static final int KEPT = 1 << 16;

  private final long[] ends = new long[KEPT];
  private final long[] due = new long[KEPT];
  private final long[] sent = new long[KEPT];

  /** For the windows from {@code first} to before {@code beyond}. */
  void note(Windows windows, long first, long beyond, long dueAt, long sentAt) {
    for (long number = first; number < Math.min(beyond, first + KEPT); number++) {
      ends[slot(number)] = windows.end(number);
      due[slot(number)] = dueAt;
      sent[slot(number)] = sentAt;
    }
  }

  boolean has(Windows windows, long number) {
    return ends[slot(number)] == windows.end(number);
  }

  long due(long number) {
    return due[slot(number)];
  }

  long sent(long number) {
    return sent[slot(number)];
  }

  private static int slot(long number) {
    return (int) (number & (KEPT - 1));
  }
}
