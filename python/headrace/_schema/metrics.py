"""The result columns of a trial. Every other column of a results frame is a key."""

from dataclasses import dataclass
from typing import Literal

from headrace._schema.parts import parts_of, selectable_parts

Kind = Literal["number", "count", "flag", "text"]


@dataclass(frozen=True)
class Metric:
    """One result column. `unit` is that of the stored value, and empty if it has none."""

    name: str
    group: str
    label: str
    unit: str
    kind: Kind
    help: str


# group: (name, label, unit, kind, help)
# fmt: off
_COLUMNS: dict[str, list[tuple[str, str, str, Kind, str]]] = {
    "outcome": [
        ("repeat", "Repeat", "", "count",
         "Which repeat of its point the trial is."),
        ("group", "Group", "", "count",
         "Trials of a run with the same group were measured side by side, and are paired."),
        ("link", "Link", "", "flag",
         "A further trial of its point and repeat, which ran to give others of its group a pair."),
        ("status", "Status", "", "text",
         "ok, failed, timeout, unavailable or unsupported; only ok trials count."),
        ("error", "Error", "", "text",
         "Why the trial is not ok."),
        ("verified", "Verified", "", "flag",
         "Results were checked against a reference or a sequential run, and matched."),
        ("checked_against", "Checked against", "", "text",
         "For an application: reference, sequential run, or nothing and the reason."),
        ("checked_tuples", "Checked tuples", "", "count",
         "How many of an application's tuples, warm-up first, had their results checked."),
        ("stand_in_for", "Stand-in for", "", "text",
         "The program that the workload only imitates; these are not that program's numbers."),
        ("kernel_compiler", "Kernel's compiler", "", "text",
         "What compiled a kernel of your own."),
        ("part_compiler", "Part's compiler", "", "text",
         "What compiled a wait policy, an allocator, a queue or an application of your own."),
    ],
    "work": [
        ("tuples_in", "Tuples in", "", "count",
         "Tuples sent while the clock ran."),
        ("results_out", "Results out", "", "count",
         "Results that reached the sink while the clock ran."),
        ("late_tuples", "Late tuples", "", "count",
         "Tuples dropped for lagging by more than window.lateness."),
        ("wall_s", "Wall time", "s", "number",
         "Elapsed time of the timed part."),
        ("cpu_s", "CPU time", "s", "number",
         "User and system time of all threads."),
        ("cpu_share", "CPU utilisation", "", "number",
         "CPU time of a stream's threads, as a share of the cores that they could keep busy."),
        ("user_s", "User time", "s", "number",
         "CPU time spent in user space."),
        ("system_s", "System time", "s", "number",
         "CPU time spent in the kernel."),
        ("throughput_per_s", "Throughput", "tuples/s", "number",
         "Tuples in, per second of wall time."),
        ("warmup_tuples", "Warm-up tuples", "", "count",
         "Tuples sent before the clock started."),
        ("warmup_s", "Warm-up time", "s", "number",
         "How long the workload ran before the clock started."),
        ("steady", "Steady", "", "flag",
         "Warm-up reached the steady state. Null where the start is part of the work."),
        ("turns", "Turns", "", "count",
         "How many turns the trial took; null for a whole trial."),
    ],
    "prediction": [
        ("predicted_throughput_per_s", "Predicted throughput", "tuples/s", "number",
         "Throughput on predict.cores cores, by a model and not measured; at most a set rate."),
        ("predicted_bottleneck", "Predicted bottleneck", "", "text",
         "What would limit it there: a thread's name, cores, or merge lock."),
        ("predicted_cores_needed", "Predicted cores needed", "", "count",
         "The fewest cores that would keep up with a set rate; null if no number would."),
        ("prediction_error", "Prediction error", "", "number",
         "Predicted over measured throughput, less 1, where the trial had the predicted cores."),
        ("prediction_note", "Prediction note", "", "text",
         "Why there is no prediction, or what it leaves out."),
    ],
    "packets": [],
    "pacing": [
        ("kept_up", "Kept up", "", "flag",
         "A paced source held the rate that was asked for."),
        ("dropped_tuples", "Dropped tuples", "", "count",
         "Tuples of rate=trace that were not sent within their step."),
        ("trace_peak_per_s", "Peak offered rate", "tuples/s", "number",
         "The highest rate that rate=trace offered."),
        ("source_lag_p99_us", "p99 source lag", "us", "number",
         "99th percentile of how late the source sent a tuple that was due."),
        ("source_cpu_s", "Source CPU time", "s", "number",
         "CPU time of the source's thread."),
        ("graph_cpu_s", "Graph CPU time", "s", "number",
         "CPU time without the making and pacing of input; null at rate=max and on a JVM."),
        ("sustainable_low_per_s", "Sustainable rate", "tuples/s", "number",
         "Highest rate that rate=sustainable tried at which the backlog stayed level."),
        ("sustainable_high_per_s", "Unsustainable rate", "tuples/s", "number",
         "Lowest rate that rate=sustainable tried at which the backlog grew."),
    ],
    "latency": [
        ("latency_p50_us", "Median latency", "us", "number",
         "Median time from when a tuple was due to its result."),
        ("latency_p99_us", "p99 latency", "us", "number",
         "99th percentile of the time from when a tuple was due to its result."),
        ("latency_p999_us", "p99.9 latency", "us", "number",
         "99.9th percentile of the time from when a tuple was due to its result."),
        ("latency_max_us", "Maximum latency", "us", "number",
         "Longest sampled time from when a tuple was due to its result."),
        ("latency_samples", "Latency samples", "", "count",
         "Results whose latency was recorded."),
        ("window_latency_p50_us", "Median window latency", "us", "number",
         "Median time from a time window's end to its result, at a set rate or in a replay."),
        ("window_latency_p99_us", "p99 window latency", "us", "number",
         "99th percentile of the time from a time window's end to its result."),
        ("transit_p50_us", "Median transit time", "us", "number",
         "Median time from the actual send to the result, without the source's lag."),
        ("transit_p99_us", "p99 transit time", "us", "number",
         "99th percentile of the time from the actual send to the result."),
        ("transit_mean_us", "Mean transit time", "us", "number",
         "Mean time from the actual send to the result."),
    ],
    "manager": [],
    "memory": [
        ("peak_rss_bytes", "Peak memory", "B", "count",
         "Highest resident set size of the trial's process, or of a program's largest."),
        ("baseline_rss_bytes", "Baseline memory", "B", "count",
         "Resident set size before the workload started."),
        ("added_rss_bytes", "Added memory", "B", "count",
         "The peak less the baseline: what the workload took, without the interpreter and input."),
        ("minor_faults", "Minor page faults", "", "count",
         "Page faults served without I/O."),
        ("allocations", "Allocations", "", "count",
         "Messages, or a benchmark's blocks, that were allocated while the clock ran."),
        ("remote_frees", "Remote frees", "", "count",
         "Those of the allocations that another thread freed."),
        ("held_bytes", "Memory held", "B", "count",
         "Most that an allocator on top of a malloc, such as slab, held of it; else null."),
        ("malloc_library", "Malloc library", "", "text",
         "The library that really served malloc."),
        ("malloc_settings", "Malloc settings", "", "text",
         "The variables that tune any malloc, such as MALLOC_CONF, from the shell or env.NAME."),
    ],
    "program": [
        ("exit_code", "Exit code", "", "count",
         "The exit status, or minus the signal that ended the program; only for exec."),
        ("output_sha256", "Output hash", "", "text",
         "SHA-256 of standard output; only for exec --same-output."),
        ("peak_total_rss_bytes", "Peak memory of all processes", "B", "count",
         "Highest sampled sum of resident set sizes, and at least peak_rss_bytes; only for exec."),
        ("processes", "Processes", "", "count",
         "Most processes in one sample; only for exec."),
        ("major_faults", "Major page faults", "", "count",
         "Page faults that needed I/O; only for exec."),
        ("printed_units", "Printed units", "", "text",
         "The units that followed a program's numbers, where their names have none to convert to."),
        ("service_cpu_s", "Service CPU time", "s", "number",
         "CPU time of all processes of exec --service, while its client ran."),
        ("service_peak_rss_bytes", "Service peak memory", "B", "count",
         "Highest sum of the resident set sizes of exec --service, while its client ran."),
    ],
    "energy": [
        ("energy_j", "Energy", "J", "number",
         "Energy used while the clock ran; energy_source says how it is known."),
        ("power_w", "Power", "W", "number",
         "Energy divided by wall time."),
        ("tuples_per_j", "Energy efficiency", "tuples/J", "number",
         "Tuples in, per joule."),
        ("energy_source", "Energy source", "", "text",
         "rapl or hwmon (measured, whole sockets), or estimated (a model of CPU time)."),
        ("energy_note", "Energy note", "", "text",
         "Why energy is an estimate."),
        ("idle_power_w", "Idle power", "W", "number",
         "Measured power just before the workload started; null where energy is estimated."),
        ("dram_energy_j", "DRAM energy", "J", "number",
         "Energy used by memory, where a counter reports it; not part of energy_j. Each zone "
         "also has its own column, such as package0_energy_j or dram0_energy_j."),
    ],
    "counters": [
        ("perf_note", "Counter note", "", "text",
         "Why a column of perf.events, such as perf_cycles, is null, partial or scaled."),
    ],
    "machine": [
        ("machine", "Machine", "", "text",
         "A short label of the hardware that ran the trial, with no host name."),
        ("engine", "Engine", "", "text",
         "The start of the hash of the engine's build; null for a program."),
        ("node_hardware", "Node", "", "text",
         "The CPU, CPU count and memory of the Slurm node that ran the trial; else null."),
        ("threads", "Threads", "", "count",
         "Threads that the workload ran on."),
        ("cores", "Cores", "", "count",
         "CPUs that the trial was allowed to use."),
        ("oversubscribed", "Oversubscribed", "", "flag",
         "There were more threads than usable cores."),
        ("mixed_cores", "Mixed cores", "", "flag",
         "The threads ran on both fast and slow kinds of core."),
        ("shared_cores", "Shared cores", "", "flag",
         "Some threads ran on the hardware threads of one physical core."),
        ("disturbed", "Disturbed", "", "flag",
         "Something else took over a tenth of the time of the CPUs that the trial needed."),
        ("disturbed_share", "Disturbance", "", "number",
         "Share of that time, from 0 to 1, that was lost to steal, stops and other processes."),
        ("voluntary_switches", "Voluntary context switches", "", "count",
         "Times that a thread gave up its core to wait."),
        ("involuntary_switches", "Involuntary context switches", "", "count",
         "Times that the scheduler took a core from a thread."),
        ("core_rtt_ns", "Core-to-core round trip", "ns", "number",
         "Time for a cache line to go to another core and back."),
        ("steal_share", "Steal share", "", "number",
         "Share of CPU time, from 0 to 1, that the hypervisor gave to others."),
    ],
}
# fmt: on


def _with_those_of_parts() -> list[Metric]:
    groups = {
        group: [Metric(column[0], group, *column[1:]) for column in columns]
        for group, columns in _COLUMNS.items()
    }
    for part in (*parts_of("workload").values(), *selectable_parts()):
        for declared in part.columns:
            fields = dict(declared)
            after, group = fields.pop("after"), groups[fields["group"]]
            if part.kind == "workload":
                fields["help"] = f"{fields['help'].removesuffix('.')}; only for {part.name}."
            names = [metric.name for metric in group]
            group.insert(names.index(after) + 1 if after else len(group), Metric(**fields))
    return [metric for group in groups.values() for metric in group]


METRICS = {metric.name: metric for metric in _with_those_of_parts()}
