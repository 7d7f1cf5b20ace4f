package headrace.flink;

import headrace.common.Feed;
import headrace.common.Lap;
import headrace.common.Trial;
import java.io.Serializable;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** A source with a replica for each feed. It has no splits, and so nothing to checkpoint. */
final class FeedSource<T> implements Source<T, SourceSplit, Void> {
  /** Makes a record of a row. Each replica has a copy, which may return one object every time. */
  interface Records<T> extends Serializable {
    T read(Lap lap, int row, long time);

    default void stampNext(long due, long sent) {}
  }

  private final Records<T> records;
  private final boolean timed;

  private FeedSource(Records<T> records, boolean timed) {
    this.records = records;
    this.timed = timed;
  }

  static <T> DataStream<T> stream(
      StreamExecutionEnvironment flink, Trial trial, Class<T> type, Records<T> records) {
    var source = new FeedSource<>(records, trial.byTime);
    return flink
        .fromSource(source, WatermarkStrategy.noWatermarks(), "source", TypeInformation.of(type))
        .setParallelism(trial.feeds.size());
  }

  @Override
  public Boundedness getBoundedness() {
    return Boundedness.CONTINUOUS_UNBOUNDED;
  }

  @Override
  public SourceReader<T, SourceSplit> createReader(SourceReaderContext context) {
    return new Reader(Trial.get().feeds.get(context.getIndexOfSubtask()));
  }

  @Override
  public SplitEnumerator<SourceSplit, Void> createEnumerator(
      SplitEnumeratorContext<SourceSplit> context) {
    return new NoSplits();
  }

  @Override
  public SplitEnumerator<SourceSplit, Void> restoreEnumerator(
      SplitEnumeratorContext<SourceSplit> context, Void checkpoint) {
    return new NoSplits();
  }

  @Override
  public SimpleVersionedSerializer<SourceSplit> getSplitSerializer() {
    return new NoState<>();
  }

  @Override
  public SimpleVersionedSerializer<Void> getEnumeratorCheckpointSerializer() {
    return new NoState<>();
  }

  private final class Reader implements SourceReader<T, SourceSplit>, Feed.Out {
    private final Feed feed;
    private ReaderOutput<T> output;

    Reader(Feed feed) {
      this.feed = feed;
    }

    @Override
    public InputStatus pollNext(ReaderOutput<T> to) {
      output = to;
      feed.step(this);
      return InputStatus.MORE_AVAILABLE;
    }

    @Override
    public void tuple(int row, long time) {
      output.collect(records.read(feed.lap, row, time), time);
    }

    /** Flink's watermark is the last time that is complete. */
    @Override
    public void watermark(long time) {
      output.emitWatermark(new Watermark(time - 1));
    }

    @Override
    public void stamp(long due, long sent) {
      if (!timed) records.stampNext(due, sent);
    }

    @Override
    public CompletableFuture<Void> isAvailable() {
      return CompletableFuture.completedFuture(null);
    }

    @Override
    public List<SourceSplit> snapshotState(long checkpoint) {
      return List.of();
    }

    @Override
    public void start() {}

    @Override
    public void addSplits(List<SourceSplit> splits) {}

    @Override
    public void notifyNoMoreSplits() {}

    @Override
    public void close() {}
  }

  private static final class NoSplits implements SplitEnumerator<SourceSplit, Void> {
    @Override
    public void start() {}

    @Override
    public void handleSplitRequest(int subtask, String host) {}

    @Override
    public void addSplitsBack(List<SourceSplit> splits, int subtask) {}

    @Override
    public void addReader(int subtask) {}

    @Override
    public Void snapshotState(long checkpoint) {
      return null;
    }

    @Override
    public void close() {}
  }

  private static final class NoState<S> implements SimpleVersionedSerializer<S> {
    @Override
    public int getVersion() {
      return 1;
    }

    @Override
    public byte[] serialize(S state) {
      return new byte[0];
    }

    @Override
    public S deserialize(int version, byte[] bytes) {
      return null;
    }
  }
}
