package headrace.common;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** The {@code name=value} arguments that native/peers/jvm starts the JVM with. */
public final class Setup {
  private final Map<String, String> values = new HashMap<>();

  Setup(String[] arguments) {
    for (String argument : arguments) {
      String[] parts = argument.split("=", 2);
      values.put(parts[0], parts[1]);
    }
  }

  public String text(String name) {
    String value = values.get(name);
    if (value == null) throw new IllegalArgumentException(name + " is not set");
    return value;
  }

  public long number(String name) {
    return Long.parseLong(text(name));
  }

  public int count(String name) {
    return Math.toIntExact(number(name));
  }

  public boolean flag(String name) {
    return number(name) != 0;
  }

  /** Maps the part of the input that {@code name} gives as {@code offset,bytes}. */
  public ByteBuffer column(String name) throws IOException {
    String[] place = text(name).split(",");
    try (FileChannel input = FileChannel.open(Path.of(text("input")))) {
      return input
          .map(FileChannel.MapMode.READ_ONLY, Long.parseLong(place[0]), Long.parseLong(place[1]))
          .load()
          .order(ByteOrder.nativeOrder());
    }
  }
}
