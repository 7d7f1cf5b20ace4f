package headrace.storm;

import headrace.common.Setup;
import headrace.common.Trial;
import java.io.File;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import org.apache.storm.Config;
import org.apache.storm.DaemonConfig;
import org.apache.storm.LocalCluster;
import org.apache.storm.metricstore.NoOpMetricStore;
import org.apache.storm.policy.WaitStrategyPark;
import org.apache.storm.shade.org.apache.zookeeper.server.NIOServerCnxnFactory;
import org.apache.storm.shade.org.apache.zookeeper.server.ZooKeeperServer;
import org.apache.storm.topology.TopologyBuilder;

/** Runs ysb on a local Storm cluster. */
public final class Main {
  private static final String LOOPBACK = "127.0.0.1";
  private static final int LARGEST_BATCH = 1000;

  public static void main(String[] arguments) {
    Trial.run(arguments, Main::start);
  }

  private static void start(Trial trial) throws Exception {
    TopologyBuilder topology = new TopologyBuilder();
    topology.setSpout(ViewSpout.NAME, new ViewSpout(), trial.feeds.size());
    topology
        .setBolt("count", new CountBolt(), trial.workers)
        .customGrouping(ViewSpout.NAME, new ByCampaign())
        .allGrouping(ViewSpout.NAME, ViewSpout.WATERMARKS);
    cluster().submitTopology("ysb", tuning(trial), topology.createTopology());
  }

  /** Unless it is given a ZooKeeper, a LocalCluster starts one that listens on every interface. */
  private static LocalCluster cluster() throws Exception {
    return new LocalCluster.Builder()
        .withDaemonConf(Config.STORM_ZOOKEEPER_SERVERS, List.of(LOOPBACK))
        .withDaemonConf(Config.STORM_ZOOKEEPER_PORT, startZooKeeper())
        .withDaemonConf(Config.STORM_LOCAL_HOSTNAME, LOOPBACK)
        .withDaemonConf(Config.STORM_LOCAL_MODE_ZMQ, false)
        .withDaemonConf(DaemonConfig.STORM_METRIC_STORE_CLASS, NoOpMetricStore.class.getName())
        .withNimbusDaemon(false)
        .withSupervisors(1)
        .withPortsPerSupervisor(1)
        .build();
  }

  /** Returns its port. */
  private static int startZooKeeper() throws IOException, InterruptedException {
    System.setProperty("zookeeper.forceSync", "no");
    System.setProperty("zookeeper.preAllocSize", "256"); // KiB
    File folder = new File(System.getProperty("java.io.tmpdir"), "zookeeper");
    NIOServerCnxnFactory server = new NIOServerCnxnFactory();
    server.configure(new InetSocketAddress(LOOPBACK, 0), 0);
    server.startup(new ZooKeeperServer(folder, folder, 2000));
    return server.getLocalPort();
  }

  /** In one worker process, tuples pass by reference and nothing is serialized. */
  private static Config tuning(Trial trial) {
    Config config = new Config();
    config.setNumWorkers(1);
    config.setNumAckers(0);
    config.setNumEventLoggers(0);
    config.setStatsSampleRate(0.0001);
    config.put(Config.TOPOLOGY_DISABLE_LOADAWARE_MESSAGING, true);
    config.put(Config.TOPOLOGY_PRODUCER_BATCH_SIZE, batchSize(trial.setup));
    // The spout flushes with each watermark, and does its own waiting.
    config.put(Config.TOPOLOGY_BATCH_FLUSH_INTERVAL_MILLIS, 0);
    config.put(Config.TOPOLOGY_SPOUT_WAIT_STRATEGY, WaitStrategyPark.class.getName());
    config.put(Config.TOPOLOGY_SPOUT_WAIT_PARK_MICROSEC, 0);
    config.put(Config.TOPOLOGY_BOLT_WAIT_STRATEGY, WaitStrategyPark.class.getName());
    config.put(Config.TOPOLOGY_BOLT_WAIT_PARK_MICROSEC, parkMicroseconds(trial.setup));
    config.put(Config.TOPOLOGY_BACKPRESSURE_WAIT_STRATEGY, WaitStrategyPark.class.getName());
    return config;
  }

  /** What is still in a batch when a window ends adds to its latency. */
  private static int batchSize(Setup setup) {
    long rate = setup.number("rate");
    return rate == 0 ? LARGEST_BATCH : (int) Math.min(1 + rate / 200_000, LARGEST_BATCH);
  }

  /** How long a bolt with an empty queue sleeps. */
  private static int parkMicroseconds(Setup setup) {
    if (setup.number("rate") == 0) return 100;
    return setup.flag("spins") ? 0 : 10;
  }
}
