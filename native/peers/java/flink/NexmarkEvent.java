package headrace.flink;

import headrace.common.Lap;
import headrace.common.Setup;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;

/** What q5, q7 and q8 read of an event of native/workloads/nexmark/events.hpp. */
public final class NexmarkEvent {
  static final int PERSON = 0;
  static final int AUCTION = 1;
  static final int BID = 2;
  static final int NAME_BYTES = 16;

  public int kind;
  public long person;
  public long auction;
  public long price;
  public long nameStart;
  public long nameEnd;

  /** With the zeros that pad it. */
  String name() {
    ByteBuffer name = ByteBuffer.allocate(NAME_BYTES).order(ByteOrder.nativeOrder());
    return new String(
        name.putLong(nameStart).putLong(nameEnd).array(), StandardCharsets.ISO_8859_1);
  }

  static final class Reader implements FeedSource.Records<NexmarkEvent> {
    private final long personsPerLap;
    private final long auctionsPerLap;
    private transient NexmarkEvent event;

    Reader(Setup setup) {
      personsPerLap = setup.number("persons_per_lap");
      auctionsPerLap = setup.number("auctions_per_lap");
    }

    @Override
    public NexmarkEvent read(Lap lap, int row, long time) {
      if (event == null) event = new NexmarkEvent();
      event.person = lap.word(row, 1) + lap.number() * personsPerLap;
      event.auction = lap.word(row, 2) + lap.number() * auctionsPerLap;
      event.price = lap.word(row, 3);
      event.kind = (int) lap.word(row, 4);
      event.nameStart = lap.word(row, 5);
      event.nameEnd = lap.word(row, 6);
      return event;
    }
  }
}
