// The server of Larson and Krishnan (1998): a thread replaces random objects of an array for a
// while, and then leaves the array to a new thread.

#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "headrace/platform/futex.hpp"
#include "heap/heap_trial.hpp"

namespace headrace::detail {
namespace {

/// So that a thread with a long life still sees that time is up.
constexpr std::uint64_t kMostReplacementsUnchecked = 4096;

struct Parameters {
  explicit Parameters(const Settings& settings)
      : sizes(SizeRange::of(settings, "larson")),
        objects(WorkloadKeys(settings, "larson").count<std::uint32_t>("objects")),
        replacements(WorkloadKeys(settings, "larson").count<std::uint32_t>("replacements")) {}

  SizeRange sizes;
  std::uint32_t objects;
  std::uint32_t replacements;
};

/// The objects that one thread after another works on.
class alignas(kFalseSharingRange) ObjectSet {
 public:
  ObjectSet(Allocator& allocator, const Parameters& parameters, QuickRandom random)
      : allocator_(allocator), parameters_(parameters), random_(random) {}

  void fill(ThreadWork& work) {
    slots_.resize(parameters_.objects);
    for (Slot& slot : slots_) slot.occupy(allocator_, parameters_.sizes.draw(random_), owner_);
    work.allocations += slots_.size();
  }

  void draw_from(QuickRandom random) noexcept { random_ = random; }

  /// The life of one thread. Returns whether there is work left for another.
  bool serve(ThreadWork& work) {
    ++owner_;
    std::uint64_t left = parameters_.replacements;
    while (const std::uint64_t count = work.grant(std::min(left, kMostReplacementsUnchecked))) {
      replace(count, work);
      left -= count;
    }
    return work.grant(1) != 0;
  }

  void list_in(std::vector<HeapObject>& objects, ThreadWork& work) const {
    for (const Slot& slot : slots_) {
      objects.push_back({.address = slot.address, .size = slot.size});
      work.damaged += slot.is_damaged() ? 1 : 0;
    }
  }

  void free_all(ThreadWork& work) {
    for (Slot& slot : slots_) {
      if (slot.address == nullptr) continue;
      slot.vacate(allocator_);
      ++work.frees;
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

  void replace(std::uint64_t count, ThreadWork& work) {
    QuickRandom random = random_;
    std::uint64_t inherited = 0;
    for (std::uint64_t left = count; left != 0; --left) {
      Slot& slot = slots_[random.below(parameters_.objects)];
      if (slot.is_damaged()) [[unlikely]] {
        ++work.damaged;
      }
      inherited += slot.owner != owner_ ? 1 : 0;
      slot.vacate(allocator_);
      slot.occupy(allocator_, parameters_.sizes.draw(random), owner_);
    }
    random_ = random;
    work.allocations += count;
    work.frees += count;
    work.remote_frees += inherited;
  }

  Allocator& allocator_;
  Parameters parameters_;
  QuickRandom random_;
  std::vector<Slot> slots_;
  std::uint32_t owner_ = 0;  // counts the threads that have had the set
};

/// Threads that each start the next. They inherit the CPUs of the one that calls `run`.
class ThreadChain {
 public:
  ThreadChain(ObjectSet& object_set, ThreadWork& work) : object_set_(object_set), work_(work) {}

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
      const bool goes_on = object_set_.serve(work_);
      work_.cpu += thread_cpu_time();
      if (goes_on) {
        start_heir();
        return;
      }
    } catch (...) {
      failure_ = std::current_exception();
    }
    ended_.set();
  }

  ObjectSet& object_set_;
  ThreadWork& work_;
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
      object_sets_.emplace_back(*allocator, parameters, QuickRandom(seed_, object_sets_.size()));
    }
  }

  ~Larson() override {
    ThreadWork uncounted;
    for (ObjectSet& object_set : object_sets_) object_set.free_all(uncounted);
  }

  void prepare(ThreadWork& work) override { object_sets_[work.thread].fill(work); }
  void run(ThreadWork& work) override { ThreadChain(object_sets_[work.thread], work).run(); }

  /// The seed alone decides what is timed, however long the warm-up was.
  void start_timing() override {
    for (std::size_t thread = 0; thread < object_sets_.size(); ++thread) {
      object_sets_[thread].draw_from(QuickRandom(seed_, object_sets_.size() + thread));
    }
  }

  std::string inspect(ThreadWork& work) override {
    std::vector<HeapObject> all;
    for (const ObjectSet& object_set : object_sets_) object_set.list_in(all, work);
    std::string fault(fault_among(std::move(all)));
    for (ObjectSet& object_set : object_sets_) object_set.free_all(work);
    return fault;
  }

 private:
  std::uint64_t seed_;
  std::vector<ObjectSet> object_sets_;
};

Demand demand_of(const Settings& settings) {
  const Parameters parameters(settings);
  return {.owners_exit = true,
          .sizes = parameters.sizes,
          .allocations_per_round = parameters.replacements,
          .live_objects = static_cast<double>(settings.workers() * parameters.objects),
          .bookkeeping_per_object = 3 * sizeof(HeapObject)};
}

}  // namespace

const HeapWorkload kLarson{"larson", demand_of, make_benchmark<Larson>};

HEADRACE_WORKLOAD(larson) {
  part.description =
      "Short-lived threads replace random objects, which they inherit from dead ones.";
  is_heap_benchmark<kLarson>(part);
  SizeRange{.least = 8, .most = 1000}.declare_in(part);
  part.count("objects", 1, kMostObjects, "Live objects in each worker's array.").by_default(5000);
  part.count("replacements", 1, kMostObjects,
             "Objects that a thread replaces before it leaves the array to a new thread.")
      .by_default(5000);
  declare_rounds(part, "How many threads have each array in turn");
}

}  // namespace headrace::detail
