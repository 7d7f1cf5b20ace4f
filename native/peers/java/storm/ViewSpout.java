package headrace.storm;

import headrace.common.AdEvent;
import headrace.common.Campaigns;
import headrace.common.Feed;
import headrace.common.Trial;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.storm.spout.SpoutOutputCollector;
import org.apache.storm.task.TopologyContext;
import org.apache.storm.topology.OutputFieldsDeclarer;
import org.apache.storm.topology.base.BaseRichSpout;
import org.apache.storm.tuple.Fields;

/** The source, the filter and the join in one, since Storm chains no operators by itself. */
final class ViewSpout extends BaseRichSpout implements Feed.Out {
  static final String NAME = "views";
  static final String WATERMARKS = "watermarks";

  private transient SpoutOutputCollector collector;
  private transient Integer index;
  private transient Feed feed;
  private transient Campaigns campaigns;
  private transient AdEvent event;

  @Override
  public void declareOutputFields(OutputFieldsDeclarer declarer) {
    declarer.declare(new Fields("campaign", "time"));
    declarer.declareStream(WATERMARKS, new Fields("source", "time"));
  }

  @Override
  public void open(Map<String, Object> config, TopologyContext context, SpoutOutputCollector out) {
    collector = out;
    index = context.getThisTaskIndex();
    feed = Trial.get().feeds.get(index);
    event = new AdEvent();
    try {
      campaigns = new Campaigns(Trial.get().setup, campaign -> campaign);
    } catch (IOException error) {
      Trial.fail(error);
    }
  }

  @Override
  public void nextTuple() {
    feed.step(this);
  }

  @Override
  public void tuple(int row, long time) {
    if (event.read(feed.lap, row, time).isView()) {
      collector.emit(List.of(campaigns.of(event.ad), event.time));
    }
  }

  @Override
  public void watermark(long time) {
    collector.emit(WATERMARKS, List.of(index, time));
    collector.flush();
  }

  /** A flush into a full queue leaves a part behind, which only another emit and flush move on. */
  @Override
  public void push(long watermark) {
    watermark(watermark);
  }
}
