package headrace.flink;

import headrace.common.Lap;
import headrace.common.Outlet;
import headrace.common.Trial;
import headrace.common.Windows;
import java.nio.ByteBuffer;
import org.apache.flink.api.common.functions.FlatMapFunction;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.windowing.WindowFunction;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.util.Collector;

/**
 * The window farm and the pane farm as Mencagli et al. (2019, section VI-B) imitate them: a flatMap
 * tags a copy of each record for every replica that has a window with it, and the tag is the key.
 */
final class SkylineJob {
  static void define(StreamExecutionEnvironment flink, Trial trial) {
    int dimensions = trial.setup.count("dimensions");
    DataStream<Points> points = FeedSource.stream(flink, trial, Points.class, new Rows(dimensions));
    if (trial.setup.text("pattern").equals("pane_farm")) {
      int replicas = trial.setup.count("first_workers");
      points = farm(points, trial.windows.panes(), replicas, new Kernel(dimensions, 1));
    }
    Kernel kernel = new Kernel(dimensions, trial.setup.count("passes"));
    OutletSink.attach(farm(points, trial.windows, trial.workers, kernel), SkylineJob::handIn);
  }

  private static SingleOutputStreamOperator<Points> farm(
      DataStream<Points> input, Windows windows, int replicas, Kernel kernel) {
    KeySpread spread = new KeySpread(replicas, replicas);
    return spread.over(
        input
            .flatMap(new Tag(windows, replicas, spread))
            .setParallelism(input.getParallelism())
            .keyBy(points -> points.tag, Types.INT)
            .window(new TimeWindows<Points>(windows, replicas, points -> spread.key(points.tag)))
            .apply(kernel));
  }

  private static void handIn(Points skyline, Outlet outlet) {
    ByteBuffer out = outlet.timeWindow(0, skyline.time, skyline.words.length);
    for (double word : skyline.words) out.putLong(Double.doubleToRawLongBits(word));
  }

  private static final class Rows implements FeedSource.Records<Points> {
    private final Points point = new Points();

    Rows(int dimensions) {
      point.words = new double[dimensions + 1];
    }

    @Override
    public Points read(Lap lap, int row, long time) {
      int dimensions = point.words.length - 1;
      for (int d = 0; d < dimensions; d++) point.words[d] = lap.real(row, 1 + d);
      point.words[dimensions] = Double.longBitsToDouble(time);
      point.time = time;
      return point;
    }
  }

  /** A record is serialized as it is collected, so one object serves for all the copies. */
  private record Tag(Windows windows, int replicas, KeySpread spread)
      implements FlatMapFunction<Points, Points> {
    @Override
    public void flatMap(Points points, Collector<Points> out) {
      long first = windows.firstOpenAt(points.time);
      long last = Math.min(windows.lastBegunAt(points.time), first + replicas - 1);
      for (long number = first; number <= last; number++) {
        points.tag = spread.alias((int) (number % replicas));
        out.collect(points);
      }
    }
  }

  private record Kernel(int dimensions, int passes)
      implements WindowFunction<Points, Points, Integer, TimeWindow> {
    @Override
    public void apply(Integer tag, TimeWindow window, Iterable<Points> all, Collector<Points> out) {
      Points skyline = new Points();
      skyline.time = window.maxTimestamp();
      for (int pass = 0; pass < passes; pass++) {
        Prefilter prefilter = new Prefilter(dimensions);
        for (Points part : all) prefilter.add(part.words);
        skyline.words = BSkyTree.skyline(prefilter.candidates(), dimensions);
      }
      out.collect(skyline);
    }
  }
}
