package headrace.flink;

import headrace.common.Outlet;
import headrace.common.Trial;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.windowing.AllWindowFunction;
import org.apache.flink.streaming.api.functions.windowing.WindowFunction;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.util.Collector;

/** Nexmark's q5, q7 and q8. Each aggregates in two phases, of which the first is at the source. */
final class NexmarkJob {
  private final Trial trial;
  private final DataStream<NexmarkEvent> events;
  private final long slide;

  private NexmarkJob(StreamExecutionEnvironment flink, Trial trial) {
    this.trial = trial;
    events =
        FeedSource.stream(flink, trial, NexmarkEvent.class, new NexmarkEvent.Reader(trial.setup));
    slide = trial.windows.slide();
  }

  static void define(StreamExecutionEnvironment flink, Trial trial) {
    NexmarkJob job = new NexmarkJob(flink, trial);
    switch (trial.setup.text("query")) {
      case "q5" -> OutletSink.attach(job.mostBids(), NexmarkJob::handInLeader);
      case "q7" -> OutletSink.attach(job.highestBids(), NexmarkJob::handInLeader);
      case "q8" -> OutletSink.attach(job.newSellers(), NexmarkJob::handInPerson);
      default -> throw new IllegalArgumentException("no such query");
    }
  }

  private SingleOutputStreamOperator<Entry> mostBids() {
    var counts =
        Combiner.after(events, slide, new BidCounts())
            .keyBy(count -> count.id, Types.LONG)
            .window(new TimeWindows<>(trial.windows))
            .aggregate(new Total(), new OfAuction());
    int replicas = trial.setup.count("first_workers");
    counts.setParallelism(replicas).setMaxParallelism(replicas);
    return leadersOf(Combiner.after(counts, slide, new Leaders()));
  }

  private SingleOutputStreamOperator<Entry> highestBids() {
    return leadersOf(Combiner.after(events, slide, new HighestBids()));
  }

  /** One state for each person, where a window join would keep the records of both sides. */
  private SingleOutputStreamOperator<Entry> newSellers() {
    return Combiner.after(events, slide, new PersonsAndSellers())
        .keyBy(person -> person.id, Types.LONG)
        .window(new TimeWindows<>(trial.windows))
        .reduce(NexmarkJob::joined, new IfBoth())
        .setParallelism(trial.workers)
        .setMaxParallelism(trial.workers);
  }

  private SingleOutputStreamOperator<Entry> leadersOf(DataStream<Entry> candidates) {
    return candidates
        .windowAll(new TimeWindows<>(trial.windows.panes()))
        .apply(new OverallLeaders());
  }

  private static Entry joined(Entry person, Entry more) {
    person.amount += more.amount;
    if (more.name != null) person.name = more.name;
    return person;
  }

  private static void handInLeader(Entry leader, Outlet outlet) {
    outlet
        .timeWindow(0, leader.last, 3)
        .putLong(leader.id)
        .putLong(leader.amount)
        .putLong(leader.bidder);
  }

  private static void handInPerson(Entry person, Outlet outlet) {
    outlet
        .timeWindow(0, person.last, 1 + NexmarkEvent.NAME_BYTES / Long.BYTES)
        .putLong(person.id)
        .put(person.name.getBytes(StandardCharsets.ISO_8859_1));
  }

  private static final class BidCounts implements Combiner.Summary<NexmarkEvent> {
    private final Counts bids = new Counts();

    @Override
    public void add(NexmarkEvent event) {
      if (event.kind == NexmarkEvent.BID) bids.add(event.auction, 1);
    }

    @Override
    public void drain(Consumer<Entry> out) {
      bids.drain(out);
    }
  }

  private static final class HighestBids implements Combiner.Summary<NexmarkEvent> {
    private final Leaders leaders = new Leaders();

    @Override
    public void add(NexmarkEvent event) {
      if (event.kind != NexmarkEvent.BID || !leaders.wouldTake(event.price)) return;
      Entry bid = Entry.of(event.auction, event.price);
      bid.bidder = event.person;
      leaders.add(bid);
    }

    @Override
    public void drain(Consumer<Entry> out) {
      leaders.drain(out);
    }
  }

  private static final class PersonsAndSellers implements Combiner.Summary<NexmarkEvent> {
    private final List<Entry> persons = new ArrayList<>();
    private final Counts auctions = new Counts();

    @Override
    public void add(NexmarkEvent event) {
      if (event.kind == NexmarkEvent.AUCTION) {
        auctions.add(event.person, 1);
      } else if (event.kind == NexmarkEvent.PERSON) {
        Entry person = Entry.of(event.person, 0);
        person.name = event.name();
        persons.add(person);
      }
    }

    @Override
    public void drain(Consumer<Entry> out) {
      persons.forEach(out);
      persons.clear();
      auctions.drain(out);
    }
  }

  private static final class Total implements AggregateFunction<Entry, long[], Long> {
    @Override
    public long[] createAccumulator() {
      return new long[1];
    }

    @Override
    public long[] add(Entry count, long[] total) {
      total[0] += count.amount;
      return total;
    }

    @Override
    public long[] merge(long[] total, long[] more) {
      total[0] += more[0];
      return total;
    }

    @Override
    public Long getResult(long[] total) {
      return total[0];
    }
  }

  private static final class OfAuction implements WindowFunction<Long, Entry, Long, TimeWindow> {
    @Override
    public void apply(Long auction, TimeWindow window, Iterable<Long> bids, Collector<Entry> out) {
      out.collect(Entry.of(auction, bids.iterator().next()));
    }
  }

  private static final class OverallLeaders implements AllWindowFunction<Entry, Entry, TimeWindow> {
    @Override
    public void apply(TimeWindow window, Iterable<Entry> all, Collector<Entry> out) {
      Leaders leaders = new Leaders();
      all.forEach(leaders::add);
      leaders.drain(out::collect);
    }
  }

  private static final class IfBoth implements WindowFunction<Entry, Entry, Long, TimeWindow> {
    @Override
    public void apply(Long id, TimeWindow window, Iterable<Entry> joined, Collector<Entry> out) {
      Entry person = joined.iterator().next();
      if (person.name != null && person.amount > 0) out.collect(person);
    }
  }
}
