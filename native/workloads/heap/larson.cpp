// The server of Larson and Krishnan (1998): a thread replaces random objects of an array for a
// while, and then leaves the array to a new thread.

#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "headrace/platform/futex.hpp"
#include "heap/benchmark.hpp"

namespace headrace::detail {
namespace {

/// So that a thread with a long life still sees that time is up.
constexpr std::uint64_t kMostReplacementsUnchecked = 4096;

struct Parameters {
  explicit Parameters(const Settings& settings)
      : sizes(SizeRange::of(settings, "larson", {.least = 8, .most = 1000})),
        objects(count_setting(settings, "larson.objects", 5000)),
        replacements(count_setting(settings, "larson.replacements", 5000)) {}

  SizeRange sizes;
  std::uint32_t objects;
  std::uint32_t replacements;
};

/// The objects that one thread after another works on.
class alignas(kFalseSharingRange) Estate {
 public:
  Estate(Allocator& allocator, const Parameters& parameters, QuickRandom random)
      : allocator_(allocator), parameters_(parameters), random_(random) {}

  void fill(Shift& shift) {
    slots_.resize(parameters_.objects);
    for (Slot& slot : slots_) slot.occupy(allocator_, parameters_.sizes.draw(random_), owner_);
    shift.allocations += slots_.size();
  }

  void draw_from(QuickRandom random) noexcept { random_ = random; }

  /// The life of one thread. Returns whether there is work left for another.
  bool serve(Shift& shift) {
    ++owner_;
    std::uint64_t left = parameters_.replacements;
    while (const std::uint64_t count = shift.grant(std::min(left, kMostReplacementsUnchecked))) {
      replace(count, shift);
      left -= count;
    }
    return shift.grant(1) != 0;
  }

  void list_in(std::vector<HeapObject>& objects, Shift& shift) const {
    for (const Slot& slot : slots_) {
      objects.push_back({.address = slot.address, .size = slot.size});
      shift.damaged += slot.is_damaged() ? 1 : 0;
    }
  }

  void free_all(Shift& shift) {
    for (Slot& slot : slots_) {
      if (slot.address == nullptr) continue;
      slot.vacate(allocator_);
      ++shift.frees;
    }
  }

 private:
  struct Slot {
    [[nodiscard]] Mark mark() const noexcept { return reinterpret_cast<std::uintptr_t>(this); }
    [[nodiscard]] bool is_damaged() const noexcept { return mark_in(address) != mark(); }

    void occupy(Allocator& allocator, std::uint32_t bytes, std::uint32_t thread) {
      address = allocator.allocate(bytes, kObjectAlignment);
      size = bytes;
      owner = thread;
      write_mark(address, mark());
    }

    void vacate(Allocator& allocator) {
      allocator.deallocate(address, size, kObjectAlignment);
      address = nullptr;
    }

    void* address = nullptr;
    std::uint32_t size = 0;
    std::uint32_t owner = 0;
  };

  void replace(std::uint64_t count, Shift& shift) {
    QuickRandom random = random_;
    std::uint64_t inherited = 0;
    for (std::uint64_t left = count; left != 0; --left) {
      Slot& slot = slots_[random.below(parameters_.objects)];
      if (slot.is_damaged()) [[unlikely]] {
        ++shift.damaged;
      }
      inherited += slot.owner != owner_ ? 1 : 0;
      slot.vacate(allocator_);
      slot.occupy(allocator_, parameters_.sizes.draw(random), owner_);
    }
    random_ = random;
    shift.allocations += count;
    shift.frees += count;
    shift.remote_frees += inherited;
  }

  Allocator& allocator_;
  Parameters parameters_;
  QuickRandom random_;
  std::vector<Slot> slots_;
  std::uint32_t owner_ = 0;  // counts the threads that have had the estate
};

/// Threads that each start the next. They inherit the CPUs of the one that calls `run`.
class Succession {
 public:
  Succession(Estate& estate, Shift& shift) : estate_(estate), shift_(shift) {}

  void run() {
    start_heir();
    while (!ended_.wait_until(now() + kSecond)) {
    }
    latest_.join();
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  void start_heir() {
    const std::scoped_lock lock(mutex_);
    std::thread heir([this] { live(); });
    previous_ = std::move(latest_);
    latest_ = std::move(heir);
  }

  /// Afterwards the allocator has seen the last owner exit.
  void outlive_predecessor() {
    const std::scoped_lock lock(mutex_);
    if (previous_.joinable()) previous_.join();
  }

  void live() noexcept {
    try {
      outlive_predecessor();
      const bool goes_on = estate_.serve(shift_);
      shift_.cpu += thread_cpu_time();
      if (goes_on) {
        start_heir();
        return;
      }
    } catch (...) {
      failure_ = std::current_exception();
    }
    ended_.set();
  }

  Estate& estate_;
  Shift& shift_;
  std::mutex mutex_;
  std::thread previous_;
  std::thread latest_;
  std::exception_ptr failure_;
  Event ended_;
};

class Larson final : public Benchmark {
 public:
  Larson(const Settings& settings, std::span<Allocator* const> allocators)
      : seed_(settings.seed()) {
    const Parameters parameters(settings);
    for (Allocator* allocator : allocators) {
      estates_.emplace_back(*allocator, parameters, QuickRandom(seed_, estates_.size()));
    }
  }

  ~Larson() override {
    Shift uncounted;
    for (Estate& estate : estates_) estate.free_all(uncounted);
  }

  void prepare(Shift& shift) override { estates_[shift.thread].fill(shift); }
  void run(Shift& shift) override { Succession(estates_[shift.thread], shift).run(); }

  /// The seed alone decides what is timed, however long the warm-up was.
  void start_timing() override {
    for (std::size_t thread = 0; thread < estates_.size(); ++thread) {
      estates_[thread].draw_from(QuickRandom(seed_, estates_.size() + thread));
    }
  }

  std::string inspect(Shift& shift) override {
    std::vector<HeapObject> all;
    for (const Estate& estate : estates_) estate.list_in(all, shift);
    std::string fault(fault_among(std::move(all)));
    for (Estate& estate : estates_) estate.free_all(shift);
    return fault;
  }

 private:
  std::uint64_t seed_;
  std::vector<Estate> estates_;
};

Demand demand_of(const Settings& settings) {
  const Parameters parameters(settings);
  return {.owners_exit = true,
          .sizes = parameters.sizes,
          .allocations_per_round = parameters.replacements,
          .live_objects = static_cast<double>(settings.pattern().workers * parameters.objects),
          .bookkeeping_per_object = 3 * sizeof(HeapObject)};
}

}  // namespace

const HeapWorkload kLarson{"larson", demand_of, make_benchmark<Larson>};

}  // namespace headrace::detail
