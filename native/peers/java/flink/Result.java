package headrace.flink;

import org.apache.flink.streaming.api.functions.windowing.WindowFunction;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.util.Collector;

/** A window's number. It goes only to a chained sink, and so is never serialized. */
public final class Result {
  public int alias;
  public long last;
  public long bits;

  // Of the tuple that fired a count window, if that was a sample.
  public long due;
  public long sent;

  static Result of(int alias, long last, long bits) {
    Result result = new Result();
    result.alias = alias;
    result.last = last;
    result.bits = bits;
    return result;
  }

  /** Adds the key and the window to the bits of an aggregate. */
  static final class Label implements WindowFunction<Long, Result, Integer, TimeWindow> {
    @Override
    public void apply(Integer key, TimeWindow window, Iterable<Long> bits, Collector<Result> out) {
      out.collect(Result.of(key, window.maxTimestamp(), bits.iterator().next()));
    }
  }
}
