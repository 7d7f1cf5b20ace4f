package headrace.storm;

import java.util.List;
import org.apache.storm.generated.GlobalStreamId;
import org.apache.storm.grouping.CustomStreamGrouping;
import org.apache.storm.task.WorkerTopologyContext;

/** Sends campaign k to replica k mod n. A fields grouping would build and hash a list for each. */
final class ByCampaign implements CustomStreamGrouping {
  private transient List<List<Integer>> targets;

  @Override
  public void prepare(WorkerTopologyContext context, GlobalStreamId stream, List<Integer> tasks) {
    targets = tasks.stream().map(List::of).toList();
  }

  @Override
  public List<Integer> chooseTasks(int sender, List<Object> view) {
    return targets.get((Integer) view.get(0) % targets.size());
  }
}
