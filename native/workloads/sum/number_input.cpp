#include "sum/number_input.hpp"

#include "trial/generated.hpp"

namespace headrace::detail {

Query number_query(const Settings& settings) {
  [[maybe_unused]] const Generator checked(settings, kNumberDefaults);
  Query query;
  query.sources = settings.sources();
  query.window = settings.window(kNumberDefaults.window);
  return query;
}

NumberInput::NumberInput(const TupleType& tuple, const WindowSpec& window, const Settings& settings,
                         const Columns& columns) {
  const bool needs_times = window.axis == Axis::time || settings.find<double>("speedup");
  Generator generator(settings, kNumberDefaults);
  if (columns.empty()) {
    if (generator.key_count() > 1) keys_ = generator.draw_keys();
    values_.resize(generator.rows() * (tuple.size / sizeof(double)));
    for (double& value : values_) value = static_cast<double>(generator.random() % 10'000) / 100;
    if (needs_times) times_ = generator.times();
  }
  lap_.type = &tuple;
  lap_.tuples = std::as_bytes(columns.get<double>("values", values_));
  if (needs_times) lap_.set_times(columns.get<Position>("times", times_));
  lap_.nanos_per_tick = settings.get("tick_ns", 1.0);
  lap_.keys = columns.get<KeyId>("keys", keys_);
  lap_.key_count = lap_.keys.empty() ? 1 : generator.key_count();
  lap_.sends_columns = true;
}

}  // namespace headrace::detail
