#include "application/built_application.hpp"

#include <algorithm>
#include <cctype>
#include <set>
#include <tuple>
#include <utility>

#include "headrace/application.hpp"
#include "trial/generated.hpp"

namespace headrace::detail {
namespace {

FileRows file_rows_of(const Settings& settings, const Columns& columns) {
  FileRows file{.count = settings.get<std::size_t>("application.rows", 0),
                .keys = columns.get<std::uint32_t>("keys"),
                .values = columns.get<double>("values"),
                .times = columns.get<Nanos>("times"),
                .texts = {}};
  for (;;) {
    const std::string name = "text" + std::to_string(file.texts.size());
    const auto sizes = columns.get<std::size_t>(name + "_sizes");
    if (sizes.empty()) return file;
    const char* next = columns.get<char>(name).data();
    std::vector<std::string_view>& texts = file.texts.emplace_back();
    texts.reserve(sizes.size());
    for (const std::size_t size : sizes) texts.emplace_back(std::exchange(next, next + size), size);
  }
}

ApplicationContext context_of(const Settings& settings, const Columns* columns,
                              std::size_t sources) {
  const WorkloadPart& part = workload_part_of(settings);
  ApplicationContext context{.keys = KeyValues(part, settings.keys_of(part)),
                             .seed = settings.seed(),
                             .workers = settings.workers(),
                             .sources = sources,
                             .time_step = settings.get("time_step", kMicrosecond),
                             .lateness = settings.get<Nanos>("application.lateness", 0),
                             .is_planning = columns == nullptr};
  if (settings.get("application.reads_file", false)) {
    context.file = columns != nullptr ? file_rows_of(settings, *columns) : FileRows();
  }
  Generator generator(settings, {});
  // Or the keys would follow the very numbers of the application's own std::mt19937_64.
  generator.random = Twister(~settings.seed());
  context.draw_keys = [generator, columns]() mutable {
    return columns != nullptr ? generator.draw_keys() : std::vector<KeyId>();
  };
  return context;
}

void require_of_application(bool holds, const std::string& otherwise) {
  if (!holds) throw std::invalid_argument(otherwise);
}

bool is_fed_only_by(const StagePtr& stage, const StagePtr& source) {
  if (stage->inputs.empty()) return stage == source;
  return std::ranges::all_of(stage->inputs,
                             [&](const StagePtr& input) { return is_fed_only_by(input, source); });
}

void check_column_names(const std::vector<ColumnReader>& columns, const std::string& table) {
  std::set<std::string> names;
  for (const ColumnReader& column : columns) names.insert(column.name);
  require_of_application(!columns.empty() && names.size() == columns.size() && !names.contains(""),
                         table + " needs at least one column, and each a name of its own");
}

/// Passes on also the choice of a filter, which spares the next node a copy.
class Handover final : public Node {
 public:
  bool process_rows(const Batch& batch, std::span<const RowIndex> rows) override {
    out().send_rows(batch, rows);
    return true;
  }
};

}  // namespace

BuiltApplication::BuiltApplication(const Settings& settings, const Columns* columns,
                                   std::size_t sources)
    : is_loaded_(loaded_part("workload", settings.get<std::string>("workload", "")) != nullptr),
      context_(context_of(settings, columns, sources)) {
  Application application(context_, built_);
  workload_part_of(settings).build(application);
  check();
  if (columns == nullptr) return;
  const OwnedRows& input = built_.input;
  require_of_application(input.count != 0, "its source has no rows");
  lap_.type = input.type;
  lap_.tuples = {static_cast<const std::byte*>(input.first.get()), input.count * input.type->size};
  lap_.in_lap = built_.in_lap;
  lap_.is_moved_by_graph = static_cast<bool>(built_.in_lap);
  if (built_.times) lap_.set_times(*built_.times);
  lap_.check();
  deal_lap();
}

void BuiltApplication::deal_lap() {
  const bool by_key = sources() > 1 && built_.dealing && built_.dealing->type != nullptr;
  std::vector<KeyId> source_of_row(by_key ? lap_.rows() : 0);
  for (std::size_t row = 0; row < source_of_row.size(); ++row) {
    // The golden ratio deals a run of integers evenly, and otherwise than the workers' routers do.
    const std::uint64_t hash =
        built_.dealing->hash_of_key(&lap_.tuples[row * lap_.type->size]) * 0x9E3779B97F4A7C15ULL;
    source_of_row[row] = static_cast<KeyId>(((hash >> 32) * sources()) >> 32);
  }
  Lap whole = lap_;
  whole.keys = source_of_row;
  whole.key_count = by_key ? static_cast<KeyId>(sources()) : 1;
  shares_ = std::make_unique<SplitLap>(whole, sources(), by_key, WindowSpec{});
}

void BuiltApplication::check() const {
  require_of_application(built_.input.type != nullptr && built_.last_stage != nullptr,
                         "its build function must call both source() and output()");
  require_of_application(is_fed_only_by(built_.last_stage, built_.first_stage),
                         "its graph has a source that a trial cannot pace or repeat; use only the "
                         "stream of Application::source, as it is");
  require_of_application(!built_.dealing || built_.dealing->type == nullptr ||
                             built_.dealing->type == built_.input.type,
                         "it calls deals_by() with another type than its source's");
  check_column_names(built_.columns, "its output");
  std::ignore = tolerance();
  if (const auto& reference = built_.reference) {
    require_of_application(reference->input_type == built_.input.type &&
                               reference->result_type == built_.result_type &&
                               reference->tuples != 0,
                           "its reference must take some tuples of its source's type, and give "
                           "results of its output's");
  }
  std::set<std::string> files;
  for (const SavedTable& table : built_.saved) {
    const auto is_plain = [](unsigned char byte) {
      return byte == '_' || (byte < 128 && std::isalnum(byte) != 0);
    };
    require_of_application(!table.name.empty() && std::ranges::all_of(table.name, is_plain) &&
                               files.insert(table.name).second,
                           "each table that it saves needs its own name, of letters, digits and _");
    require_of_application(table.rows || table.type == built_.input.type,
                           "it saves " + table.name + " with another type than its source's");
    check_column_names(table.columns, table.name);
  }
}

GraphPlan BuiltApplication::plan(GraphSettings how, Query::SourceFactory source, SinkStage sink) {
  context_.make_source = std::move(source);
  // A user's file has its own copy of the library, and with it of the allocators' state. So its
  // nodes send only to one of ours.
  if (is_loaded_) {
    how.wrap = [](NodePtr node) { return combine(std::move(node), std::make_unique<Handover>()); };
  }
  return {{make_stage({"sink", std::move(sink), {built_.last_stage}})}, how};
}

}  // namespace headrace::detail
