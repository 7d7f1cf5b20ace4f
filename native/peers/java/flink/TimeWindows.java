package headrace.flink;

import headrace.common.Windows;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.apache.flink.api.common.ExecutionConfig;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.streaming.api.windowing.assigners.WindowAssigner;
import org.apache.flink.streaming.api.windowing.triggers.Trigger;
import org.apache.flink.streaming.api.windowing.triggers.TriggerResult;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;

/**
 * Flink's sliding windows, of which a replica may have only every nth. Unlike Flink's assigners,
 * this makes no new list for each record, and no window that starts before the origin.
 */
final class TimeWindows<T> extends WindowAssigner<T, TimeWindow> {
  /** Which replica a record was sent to. */
  interface Replica<T> extends Serializable {
    int of(T record);
  }

  private final Windows windows;
  private final int replicas;
  private final Replica<T> replica;

  // The windows of every time from `from` to before `until`.
  private transient List<TimeWindow> assigned;
  private transient long from;
  private transient long until;

  TimeWindows(Windows windows) {
    this(windows, 1, record -> 0);
  }

  TimeWindows(Windows windows, int replicas, Replica<T> replica) {
    this.windows = windows;
    this.replicas = replicas;
    this.replica = replica;
  }

  @Override
  public Collection<TimeWindow> assignWindows(T record, long time, WindowAssignerContext context) {
    if (time >= from && time < until) return assigned;
    long first = windows.firstOpenAt(time);
    long last = windows.lastBegunAt(time);
    from = Math.max(windows.start(last), first > 0 ? windows.end(first - 1) : 0);
    until = Math.min(windows.start(last + 1), windows.end(first));
    assigned = new ArrayList<>();
    first += Math.floorMod(replica.of(record) - first, replicas);
    for (long number = first; number <= last; number += replicas) {
      assigned.add(new TimeWindow(windows.start(number), windows.end(number)));
    }
    return assigned;
  }

  @Override
  public Trigger<T, TimeWindow> getDefaultTrigger() {
    return new AtCleanUp<>();
  }

  @Override
  public TypeSerializer<TimeWindow> getWindowSerializer(ExecutionConfig config) {
    return new TimeWindow.Serializer();
  }

  @Override
  public boolean isEventTime() {
    return true;
  }

  /**
   * The window operator sets a timer for the end of a window, to drop its state. Flink's own
   * trigger would set the same timer once more for each record.
   */
  private static final class AtCleanUp<T> extends Trigger<T, TimeWindow> {
    @Override
    public TriggerResult onElement(T record, long time, TimeWindow window, TriggerContext context) {
      return TriggerResult.CONTINUE;
    }

    @Override
    public TriggerResult onEventTime(long time, TimeWindow window, TriggerContext context) {
      return TriggerResult.FIRE;
    }

    @Override
    public TriggerResult onProcessingTime(long time, TimeWindow window, TriggerContext context) {
      return TriggerResult.CONTINUE;
    }

    @Override
    public void clear(TimeWindow window, TriggerContext context) {}
  }
}
