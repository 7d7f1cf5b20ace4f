package headrace.common;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.LongBuffer;
import java.util.SplittableRandom;
import java.util.concurrent.locks.LockSupport;

/** What one replica of a system's source sends, and when. The system calls {@link #step}. */
public final class Feed {
  /** The system's side of a source. */
  public interface Out {
    /** The row is one of the lap's block. */
    void tuple(int row, long time);

    /** No later tuple has a time below this. */
    void watermark(long time);

    /** The next tuple is a sample of latency, which matters under count windows. */
    default void stamp(long due, long sent) {}

    /** Called now and then while the sinks wait for the last watermark of a round. */
    default void push(long watermark) {}
  }

  private static final double SAMPLES_PER_NANOSECOND = 200_000 / 1e9;
  private static final long NEVER = Long.MAX_VALUE / 2;
  private static final long PUSH_NANOS = 200_000;
  private static final long LONGEST_WAIT_NANOS = 50_000_000;
  private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

  public final Lap lap;
  final Firings firings = new Firings();
  final Messages messages;

  private final Trial trial;
  private final int index;
  private final long timeShift;
  private final long lateness;
  private final boolean spins;
  private final SplittableRandom random;

  private volatile Thread thread;
  private volatile Order order;

  // The stream so far. The trial reads `kept` and `watermark` between rounds.
  private int row;
  private long shift;
  private long latest = -1;
  private long openWindow;
  private long firingTime;
  long kept;
  long watermark;

  // The round so far.
  private Order current;
  private long sent;
  private long firstDue;
  private long cpuAtStart;
  private int longestGap;
  private int untilSample;

  Feed(Trial trial, int index, Messages messages) throws IOException {
    this.trial = trial;
    this.index = index;
    this.messages = messages;
    lap = new Lap(trial.setup, index);
    timeShift = trial.setup.number("time_shift");
    lateness = trial.setup.number("lateness");
    spins = trial.setup.flag("spins");
    random = new SplittableRandom(index);
    firingTime = trial.byTime ? trial.windows.end(0) + lateness : Long.MAX_VALUE;
  }

  void begin(Order next) {
    order = next;
    LockSupport.unpark(thread);
  }

  /** Sends a few tuples, or waits a little for some to be due. */
  public void step(Out out) {
    if (current == null && !takeOrder(out)) return;
    long now = System.nanoTime();
    // One branch for both, or the first round to end the other way would undo the JIT's work.
    if (((current.tuples() - sent - 1) | (current.deadline() - now)) < 0) {
      finish(out);
      return;
    }
    long count = Math.min(current.tuples() - sent, lap.rows - row);
    if (current.period() > 0) {
      if (now < due(sent)) now = waitUntil(Math.min(due(sent), now + LONGEST_WAIT_NANOS));
      if (now < due(sent)) return;
      count = Math.min(count, Math.max((long) ((now - firstDue) / current.period()) - sent, 1));
    }
    if (untilSample == 0) sample(out, now);
    send(out, (int) Math.min(count, untilSample), now);
    if (row == lap.rows) {
      row = 0;
      shift = Math.addExact(shift, timeShift);
      lap.number++;
    }
  }

  private boolean takeOrder(Out out) {
    thread = Thread.currentThread();
    if (order == null) {
      boolean draining = trial.isInRound();
      if (draining) out.push(watermark);
      LockSupport.parkNanos(draining ? PUSH_NANOS : LONGEST_WAIT_NANOS);
      return false;
    }
    current = order;
    order = null;
    sent = 0;
    cpuAtStart = THREADS.getCurrentThreadCpuTime();
    firstDue = current.period() > 0 ? current.start() : NEVER;
    boolean samplesAll = !trial.byTime && current.period() * SAMPLES_PER_NANOSECOND >= 1;
    longestGap = samplesAll ? 1 : Lap.BLOCK_ROWS;
    untilSample = 0;
    if (current.fill() == null) return true;
    fill(out, current.fill());
    finish(out);
    return false;
  }

  private long due(long tuple) {
    return firstDue + (long) ((tuple + 1) * current.period());
  }

  private long waitUntil(long time) {
    for (long now; ; ) {
      if ((now = System.nanoTime()) >= time) return now;
      if (spins) {
        Thread.onSpinWait();
      } else {
        LockSupport.parkNanos(time - now);
      }
    }
  }

  /** The gaps are random, since a fixed one could fall in step with the slide. */
  private void sample(Out out, long now) {
    untilSample = 1 + random.nextInt(longestGap);
    long due = Math.min(due(sent), now);
    out.stamp(due, now);
    if (current.period() > 0) messages.begin(Messages.Kind.LAG, 1).putLong(now - due);
  }

  /** A tuple that fires time windows goes alone, with a watermark after it. */
  private void send(Out out, int most, long now) {
    int before = lap.rowsBefore(firingTime - shift, row, most);
    int count = Math.max(before, 1);
    lap.loadBlock(row, count);
    sendBlock(out, count);
    if (before == 0) fire(out, now);
    row += count;
    sent += count;
    untilSample -= count;
  }

  private void sendBlock(Out out, int count) {
    long[] times = lap.blockTimes;
    for (int at = 0; at < count; at++) out.tuple(at, times[at] + shift);

    int[] keys = lap.blockKeys;
    int dropped = 0;
    for (int at = 0; at < count; at++) dropped += keys[at] >>> 31;
    kept += count - dropped;
    int last = count - 1;
    while (last >= 0 && keys[last] < 0) last--;
    if (last >= 0) latest = times[last] + shift;
  }

  private void fire(Out out, long now) {
    long open = trial.windows.firstOpenAt(latest - lateness);
    firings.note(trial.windows, openWindow, open, Math.min(due(sent), now), now);
    openWindow = open;
    firingTime = trial.windows.end(open) + lateness;
    out.watermark(latest - lateness);
  }

  /** Sends each key the rows that would have come last in earlier laps. */
  private void fill(Out out, LongBuffer counts) {
    int[][] rowsByKey = lap.rowsByKey(counts.capacity());
    for (int key = 0; key < rowsByKey.length; key++) {
      int[] rows = rowsByKey[key];
      for (long number = -counts.get(key); rows.length > 0 && number < 0; number++, sent++) {
        lap.loadBlock(rows[Math.floorMod(number, rows.length)], 1);
        sendBlock(out, 1);
      }
    }
  }

  /** The watermark tells the sinks that the round is over. Without times, it counts rounds. */
  private void finish(Out out) {
    if (!trial.byTime) {
      watermark++;
    } else {
      watermark = lap.rows == 0 || current.ends() ? NEVER : latest - lateness;
    }
    out.watermark(watermark);
    long cpu = THREADS.getCurrentThreadCpuTime() - cpuAtStart;
    messages.begin(Messages.Kind.SOURCE, 3).putLong(index).putLong(sent).putLong(cpu);
    current = null;
    trial.sourceStopped();
  }
}
