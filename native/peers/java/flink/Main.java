package headrace.flink;

import headrace.common.Setup;
import headrace.common.Trial;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Runs a workload on a local Flink cluster. */
public final class Main {
  private static final long BUFFER_KIB = 32; // Flink's default

  // Up to this rate, a flush for each record keeps up easily.
  private static final long FASTEST_UNBUFFERED_RATE = 500_000;

  public static void main(String[] arguments) {
    Trial.run(arguments, Main::start);
  }

  private static void start(Trial trial) throws Exception {
    Configuration configuration = new Configuration();
    listenOnLoopback(configuration);
    tune(configuration, trial);
    var flink = StreamExecutionEnvironment.createLocalEnvironment(1, configuration);
    flink.setBufferTimeout(bufferMilliseconds(trial.setup));
    switch (trial.setup.text("workload")) {
      case "ysb" -> YsbJob.define(flink, trial);
      case "sum" -> SumJob.define(flink, trial);
      case "skyline" -> SkylineJob.define(flink, trial);
      case "nexmark" -> NexmarkJob.define(flink, trial);
      default -> throw new IllegalArgumentException("no such workload");
    }
    flink
        .executeAsync()
        .getJobExecutionResult()
        .whenComplete(
            (result, error) ->
                Trial.fail(error != null ? error : new IllegalStateException("the job ended")));
  }

  /** By default, the blob server and the REST endpoint listen on every interface. */
  private static void listenOnLoopback(Configuration configuration) {
    String[] keys = {
      "jobmanager.bind-host", "jobmanager.rpc.address", "taskmanager.bind-host",
      "taskmanager.host", "rest.bind-address", "rest.address"
    };
    for (String key : keys) configuration.setString(key, "127.0.0.1");
    configuration.setString("rest.bind-port", "0");
  }

  /** Chaining is on and checkpoints are off by default. */
  private static void tune(Configuration configuration, Trial trial) {
    configuration.setString("pipeline.object-reuse", "true");
    configuration.setString("pipeline.generic-types", "false"); // Kryo would be an error.
    configuration.setString("pipeline.auto-watermark-interval", "0"); // The sources send them.
    configuration.setString("state.backend.type", "hashmap");
    configuration.setString("restart-strategy.type", "none");
    configuration.setString("heartbeat.timeout", "1 d");

    long senders = trial.feeds.size() + trial.setup.count("first_workers");
    long receivers = trial.workers + trial.setup.count("first_workers");
    long buffers = 4 * senders * receivers + 32 * (senders + receivers);
    configuration.setString("taskmanager.memory.network.min", BUFFER_KIB * buffers + " kb");
  }

  /** How long a record may wait for its buffer to fill. The last of a round waits that long. */
  private static long bufferMilliseconds(Setup setup) {
    long rate = setup.number("rate");
    if (rate == 0) return 5;
    return rate <= FASTEST_UNBUFFERED_RATE ? 0 : 1;
  }
}
