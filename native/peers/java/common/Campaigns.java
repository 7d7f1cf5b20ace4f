package headrace.common;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.function.IntUnaryOperator;

/** A hash table from an ad to its campaign, like the native one. A look-up boxes nothing. */
public final class Campaigns {
  private static final int BYTES_PER_AD = 16;

  private final long[] ads;
  private final Integer[] campaigns;
  private final int shift;

  /** {@code name} gives the key by which the system is to know a campaign. */
  public Campaigns(Setup setup, IntUnaryOperator name) throws IOException {
    ByteBuffer table = setup.column("table");
    ads = new long[Integer.highestOneBit(table.capacity() / BYTES_PER_AD * 8 - 1)];
    campaigns = new Integer[ads.length];
    shift = Long.numberOfLeadingZeros(ads.length) + 1;
    Integer campaign = -1;
    for (int offset = 0; offset < table.capacity(); offset += BYTES_PER_AD) {
      int named = name.applyAsInt(table.getInt(offset + Long.BYTES));
      if (named != campaign) campaign = named;
      int slot = slotFor(table.getLong(offset));
      ads[slot] = table.getLong(offset);
      campaigns[slot] = campaign;
    }
  }

  public Integer of(long ad) {
    return campaigns[slotFor(ad)];
  }

  private int slotFor(long ad) {
    int slot = (int) ((ad * 0x9E3779B97F4A7C15L) >>> shift);
    while (ads[slot] != ad && ads[slot] != 0) slot = (slot + 1) & (ads.length - 1);
    return slot;
  }
}
