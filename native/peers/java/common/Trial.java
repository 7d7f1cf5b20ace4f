package headrace.common;

import java.io.BufferedReader;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;

/**
 * Carries out the harness's rounds, and says when the system has drained after each. A local
 * cluster runs in this JVM, so its operators find the trial through {@link #get}.
 */
public final class Trial {
  /** Starts a system's job, which is to run for ever. */
  public interface Job {
    void start(Trial trial) throws Exception;
  }

  private static final long POLL_NANOS = 100_000;
  private static volatile Trial instance;

  public final Setup setup;
  public final Windows windows;
  public final boolean byTime;
  public final int workers;
  public final List<Feed> feeds = new ArrayList<>();

  private final OutputStream pipe;
  private final Messages messages;
  private final List<Outlet> outlets = new CopyOnWriteArrayList<>();
  private final Semaphore stoppedSources = new Semaphore(0);
  private volatile boolean inRound;

  private Trial(Setup setup) throws IOException {
    this.setup = setup;
    windows = new Windows(setup.number("length"), setup.number("slide"), setup.number("origin"));
    byTime = setup.flag("by_time");
    workers = setup.count("workers");
    pipe = new FileOutputStream(setup.text("messages"));
    messages = new Messages(pipe);
    for (int source = 0; source < setup.count("sources"); source++) {
      feeds.add(new Feed(this, source, new Messages(pipe)));
    }
  }

  public static Trial get() {
    return instance;
  }

  /** Never returns: the JVM ends with its standard input, if it is not killed before. */
  public static void run(String[] arguments, Job job) {
    try {
      instance = new Trial(new Setup(arguments));
      job.start(instance);
      BufferedReader orders = new BufferedReader(new InputStreamReader(System.in));
      for (String line; (line = orders.readLine()) != null; ) instance.round(line.split(" "));
      Runtime.getRuntime().halt(0);
    } catch (Throwable error) {
      fail(error);
    }
  }

  /** The harness reports the last line that the JVM wrote. */
  public static void fail(Throwable error) {
    while (error.getCause() != null) error = error.getCause();
    System.err.println(error.toString().replace('\n', ' '));
    Runtime.getRuntime().halt(1);
  }

  /** For each of the {@link #workers}. {@code received} counts the tuples that it was sent. */
  public Outlet newOutlet(LongSupplier received) {
    Outlet outlet = new Outlet(this, new Messages(pipe), received);
    outlets.add(outlet);
    return outlet;
  }

  boolean isInRound() {
    return inRound;
  }

  void sourceStopped() {
    stoppedSources.release();
  }

  /** The words are: kind, start, earliest end, deadline, and each source's tuples and period. */
  private void round(String[] words) throws IOException, InterruptedException {
    LongBuffer fill = words[0].equals("fill") ? setup.column("fill").asLongBuffer() : null;
    boolean ends = words[0].equals("end");
    long start = Long.parseLong(words[1]);
    long end = Long.parseLong(words[2]);
    long deadline = Long.parseLong(words[3]);
    inRound = true;
    for (int source = 0; source < feeds.size(); source++) {
      long tuples = Long.parseLong(words[4 + 2 * source]);
      double period = Double.parseDouble(words[5 + 2 * source]);
      feeds.get(source).begin(new Order(start, deadline, tuples, period, fill, ends));
    }
    stoppedSources.acquire(feeds.size());
    while (!isDrained()) LockSupport.parkNanos(POLL_NANOS);
    inRound = false;

    for (Feed feed : feeds) feed.messages.flush();
    for (Outlet outlet : outlets) outlet.messages.flush();
    for (long left; (left = end - System.nanoTime()) > 0; ) LockSupport.parkNanos(left);
    messages.begin(Messages.Kind.DRAINED, 0);
    messages.flush();
  }

  private boolean isDrained() {
    if (outlets.size() < workers) return false;
    long watermark = Long.MAX_VALUE;
    long queued = 0;
    for (Feed feed : feeds) {
      watermark = Math.min(watermark, feed.watermark);
      queued += feed.kept;
    }
    for (Outlet outlet : outlets) {
      if (outlet.watermark < watermark) return false;
      queued -= outlet.received.getAsLong();
    }
    // The watermark says nothing of the last tuples of a source that is ahead of another.
    return feeds.size() == 1 || queued <= 0;
  }
}
