package headrace.flink;

import headrace.common.Windows;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;

/**
 * Sliding count windows, folded pane by pane in keyed state. Flink's countWindow cannot aggregate
 * incrementally once it slides: it keeps every record, and rewrites their list for each result.
 */
final class CountWindows extends KeyedProcessFunction<Integer, Reading, Result> {
  /** A key's latest panes, in a ring. */
  public static final class Panes {
    public double[] folds;
    public int next;
    public double open;
    public long rows;
    public long paneEnd;
    public long windowEnd;
  }

  private final Windows windows;
  private final long pane;
  private final Aggregate aggregate;
  private transient ValueState<Panes> state;

  CountWindows(Windows windows, Aggregate aggregate) {
    this.windows = windows;
    this.aggregate = aggregate;
    pane = windows.panes().length();
  }

  @Override
  public void open(OpenContext context) {
    state = getRuntimeContext().getState(new ValueStateDescriptor<>("panes", Panes.class));
  }

  /** State on the heap is the object itself, so a change needs no update. */
  @Override
  public void processElement(Reading reading, Context context, Collector<Result> out)
      throws Exception {
    Panes panes = state.value();
    if (panes == null) state.update(panes = firstPanes());
    panes.open = aggregate.fold(panes.open, reading.value);
    if (++panes.rows < panes.paneEnd) return;

    panes.folds[panes.next] = panes.open;
    panes.next = (panes.next + 1) % panes.folds.length;
    panes.open = aggregate.identity;
    panes.paneEnd += pane;
    if (panes.rows < panes.windowEnd) return;

    panes.windowEnd += windows.slide();
    double fold = aggregate.identity;
    for (double part : panes.folds) fold = aggregate.fold(fold, part);
    Result result =
        Result.of(reading.alias, panes.rows - 1, aggregate.bits(fold, windows.length()));
    result.due = reading.due;
    result.sent = reading.sent;
    out.collect(result);
  }

  private Panes firstPanes() {
    Panes panes = new Panes();
    panes.folds = new double[Math.toIntExact(windows.length() / pane)];
    panes.open = aggregate.identity;
    panes.paneEnd = pane;
    panes.windowEnd = windows.length();
    return panes;
  }
}
