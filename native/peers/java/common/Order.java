package headrace.common;

import java.nio.LongBuffer;

/**
 * What one source is to send in a round. Times are those of {@link System#nanoTime}.
 *
 * @param period nanoseconds from one tuple to the next; 0 for flat out
 * @param fill if not null, how many rows of each key to send in place of {@code tuples}
 * @param ends whether the input ends with this round, which closes every time window
 */
record Order(
    long start, long deadline, long tuples, double period, LongBuffer fill, boolean ends) {}
