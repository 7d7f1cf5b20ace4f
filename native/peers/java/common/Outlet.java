package headrace.common;

import java.nio.ByteBuffer;
import java.util.function.LongSupplier;

/** Where one replica of a system's last operator hands in its results. */
public final class Outlet {
  final Messages messages;
  final LongSupplier received;
  volatile long watermark = Long.MIN_VALUE;

  private final Trial trial;

  // The stamp of the time window that ends with `stampedLast`.
  private long stampedLast = -1;
  private long windowDue;
  private long windowSent;

  Outlet(Trial trial, Messages messages, LongSupplier received) {
    this.trial = trial;
    this.messages = messages;
    this.received = received;
  }

  /** Every result that this watermark fires has been handed in. */
  public void passed(long time) {
    watermark = time;
  }

  /** Returns where to put the {@code words} of the result of the window that ends with last. */
  public ByteBuffer timeWindow(int key, long last, int words) {
    if (last != stampedLast) findStamp(last);
    return result(key, last, windowDue, windowSent, words);
  }

  /** The same, with the stamp of the tuple that fired the window; 0 if that had none. */
  public ByteBuffer result(int key, long last, long due, long sent, int words) {
    long arrived = sent == 0 ? 0 : System.nanoTime();
    return messages
        .begin(Messages.Kind.RESULT, 5 + words)
        .putLong(key)
        .putLong(last)
        .putLong(due)
        .putLong(sent)
        .putLong(arrived);
  }

  /** The source that was the last to pass a window's end has fired it. */
  private void findStamp(long last) {
    long number = trial.windows.firstOpenAt(last);
    stampedLast = last;
    windowDue = 0;
    windowSent = 0;
    for (Feed feed : trial.feeds) {
      if (!feed.firings.has(trial.windows, number)) continue;
      windowDue = Math.max(windowDue, feed.firings.due(number));
      windowSent = Math.max(windowSent, feed.firings.sent(number));
    }
  }
}
