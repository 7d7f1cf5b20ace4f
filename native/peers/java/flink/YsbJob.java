package headrace.flink;

import headrace.common.AdEvent;
import headrace.common.Campaigns;
import headrace.common.Lap;
import headrace.common.Trial;
import java.io.IOException;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** The views of each campaign. Only a view's campaign and its time leave the source's thread. */
final class YsbJob {
  static void define(StreamExecutionEnvironment flink, Trial trial) {
    int sources = trial.feeds.size();
    KeySpread spread = new KeySpread(trial.setup.count("keys"), trial.workers);
    var counts =
        FeedSource.stream(flink, trial, AdEvent.class, new Events())
            .filter(AdEvent::isView)
            .setParallelism(sources)
            .map(new Join(spread))
            .setParallelism(sources)
            .keyBy(campaign -> campaign, Types.INT)
            .window(new TimeWindows<>(trial.windows))
            .aggregate(new Count(), new Result.Label());
    OutletSink.attach(
        spread.over(counts),
        (result, outlet) ->
            outlet.timeWindow(spread.key(result.alias), result.last, 1).putLong(result.bits));
  }

  private static final class Events implements FeedSource.Records<AdEvent> {
    private transient AdEvent event;

    @Override
    public AdEvent read(Lap lap, int row, long time) {
      if (event == null) event = new AdEvent();
      return event.read(lap, row, time);
    }
  }

  private static final class Join extends RichMapFunction<AdEvent, Integer> {
    private final KeySpread spread;
    private transient Campaigns campaigns;

    Join(KeySpread spread) {
      this.spread = spread;
    }

    @Override
    public void open(OpenContext context) throws IOException {
      campaigns = new Campaigns(Trial.get().setup, spread::alias);
    }

    @Override
    public Integer map(AdEvent view) {
      return campaigns.of(view.ad);
    }
  }

  private static final class Count implements AggregateFunction<Integer, long[], Long> {
    @Override
    public long[] createAccumulator() {
      return new long[1];
    }

    @Override
    public long[] add(Integer campaign, long[] views) {
      views[0]++;
      return views;
    }

    @Override
    public long[] merge(long[] views, long[] more) {
      views[0] += more[0];
      return views;
    }

    @Override
    public Long getResult(long[] views) {
      return views[0];
    }
  }
}
