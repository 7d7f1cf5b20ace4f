package headrace.storm;

import headrace.common.Outlet;
import headrace.common.Trial;
import headrace.common.Windows;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.storm.task.OutputCollector;
import org.apache.storm.task.TopologyContext;
import org.apache.storm.topology.OutputFieldsDeclarer;
import org.apache.storm.topology.base.BaseRichBolt;
import org.apache.storm.tuple.Tuple;

/**
 * Counts each campaign's views as they come. Storm's windowed bolt has no keys and no incremental
 * aggregates, and its watermark follows the fastest of a spout's replicas, so it would lose views.
 */
final class CountBolt extends BaseRichBolt {
  private transient Windows windows;
  private transient Outlet outlet;
  private transient AtomicLong received;
  private transient long[] watermarks;

  /** The counts of each open window, by its number. */
  private transient TreeMap<Long, Map<Integer, long[]>> open;

  private transient long latestNumber;
  private transient Map<Integer, long[]> latest;

  @Override
  public void declareOutputFields(OutputFieldsDeclarer declarer) {}

  @Override
  public void prepare(Map<String, Object> config, TopologyContext context, OutputCollector out) {
    Trial trial = Trial.get();
    windows = trial.windows;
    open = new TreeMap<>();
    latestNumber = -1;
    watermarks = new long[trial.feeds.size()];
    Arrays.fill(watermarks, Long.MIN_VALUE);
    received = new AtomicLong();
    outlet = trial.newOutlet(received::get);
  }

  @Override
  public void execute(Tuple tuple) {
    if (tuple.getSourceStreamId().equals(ViewSpout.WATERMARKS)) {
      advance(tuple.getInteger(0), tuple.getLong(1));
      return;
    }
    long time = tuple.getLong(1);
    for (long number = windows.firstOpenAt(time); windows.start(number) <= time; number++) {
      countsOf(number).computeIfAbsent(tuple.getInteger(0), campaign -> new long[1])[0]++;
    }
    received.setOpaque(received.getPlain() + 1);
  }

  private Map<Integer, long[]> countsOf(long number) {
    if (number != latestNumber) {
      latest = open.computeIfAbsent(number, absent -> new HashMap<>());
      latestNumber = number;
    }
    return latest;
  }

  private void advance(int source, long time) {
    watermarks[source] = time;
    long watermark = time;
    for (long other : watermarks) watermark = Math.min(watermark, other);
    while (!open.isEmpty() && windows.end(open.firstKey()) <= watermark) {
      var window = open.pollFirstEntry();
      long last = windows.end(window.getKey()) - 1;
      for (var count : window.getValue().entrySet()) {
        outlet.timeWindow(count.getKey(), last, 1).putLong(count.getValue()[0]);
      }
    }
    outlet.passed(watermark);
  }
}
