package headrace.common;

/** An event of the Yahoo Streaming Benchmark, as in native/workloads/ysb/events.hpp. */
public final class AdEvent {
  private static final int VIEW = 0;

  public long time;
  public long user;
  public long page;
  public long ad;
  public long address;
  public int adType;
  public int action;

  public AdEvent read(Lap lap, int row, long eventTime) {
    time = eventTime;
    user = lap.word(row, 1);
    page = lap.word(row, 2);
    ad = lap.word(row, 3);
    address = lap.word(row, 4);
    long kinds = lap.word(row, 5);
    adType = (int) kinds;
    action = (int) (kinds >>> 32);
    return this;
  }

  public boolean isView() {
    return action == VIEW;
  }
}
