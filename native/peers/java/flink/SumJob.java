package headrace.flink;

import headrace.common.Lap;
import headrace.common.Trial;
import java.util.Locale;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** One aggregate over each key's count or time windows. */
final class SumJob {
  static void define(StreamExecutionEnvironment flink, Trial trial) {
    var aggregate = Aggregate.valueOf(trial.setup.text("aggregate").toUpperCase(Locale.ROOT));
    KeySpread spread = new KeySpread(trial.setup.count("keys"), trial.workers);
    var readings =
        FeedSource.stream(flink, trial, Reading.class, new Readings(spread))
            .keyBy(reading -> reading.alias, Types.INT);
    if (!trial.byTime) {
      OutletSink.attach(
          spread.over(readings.process(new CountWindows(trial.windows, aggregate))),
          (result, outlet) ->
              outlet
                  .result(spread.key(result.alias), result.last, result.due, result.sent, 1)
                  .putLong(result.bits));
      return;
    }
    var results =
        readings
            .window(new TimeWindows<>(trial.windows))
            .aggregate(
                aggregate,
                new Result.Label(),
                TypeInformation.of(double[].class),
                TypeInformation.of(Result.class));
    OutletSink.attach(
        spread.over(results),
        (result, outlet) ->
            outlet.timeWindow(spread.key(result.alias), result.last, 1).putLong(result.bits));
  }

  private static final class Readings implements FeedSource.Records<Reading> {
    private final KeySpread spread;
    private final Reading reading = new Reading();
    private long due;
    private long sent;

    Readings(KeySpread spread) {
      this.spread = spread;
    }

    @Override
    public void stampNext(long dueAt, long sentAt) {
      due = dueAt;
      sent = sentAt;
    }

    @Override
    public Reading read(Lap lap, int row, long time) {
      reading.alias = spread.alias(lap.key(row));
      reading.value = lap.real(row, 0);
      reading.due = due;
      reading.sent = sent;
      sent = 0;
      return reading;
    }
  }
}
