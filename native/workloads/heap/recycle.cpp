// Each thread allocates objects that it never touches, and frees them all after every round.

#include <vector>

#include "heap/heap_trial.hpp"

namespace headrace::detail {
namespace {

struct Parameters {
  explicit Parameters(const Settings& settings)
      : sizes(SizeRange::of(settings, "recycle")),
        objects(WorkloadKeys(settings, "recycle").count<std::uint32_t>("objects")) {}

  SizeRange sizes;
  std::uint32_t objects;
};

class alignas(kFalseSharingRange) Recycler {
 public:
  Recycler(Allocator& allocator, const Parameters& parameters, QuickRandom random)
      : allocator_(allocator), parameters_(parameters), random_(random) {}

  void make_room() { objects_.resize(parameters_.objects); }

  void allocate(std::size_t count, ThreadWork& work) {
    // Copies stay in registers across the calls.
    Allocator& allocator = allocator_;
    const SizeRange sizes = parameters_.sizes;
    QuickRandom random = random_;
    HeapObject* next = objects_.data();
    try {
      for (const HeapObject* const end = next + count; next != end; ++next) {
        next->size = sizes.draw(random);
        next->address = allocator.allocate(next->size, kObjectAlignment);
      }
    } catch (...) {
      live_ = static_cast<std::size_t>(next - objects_.data());
      throw;
    }
    live_ = count;
    random_ = random;
    work.allocations += count;
  }

  void free_all(ThreadWork& work) {
    Allocator& allocator = allocator_;
    for (const HeapObject& object : live()) {
      allocator.deallocate(object.address, object.size, kObjectAlignment);
    }
    work.frees += live_;
    live_ = 0;
  }

  [[nodiscard]] std::span<const HeapObject> live() const { return {objects_.data(), live_}; }

 private:
  Allocator& allocator_;
  Parameters parameters_;
  QuickRandom random_;
  std::vector<HeapObject> objects_;
  std::size_t live_ = 0;
};

class Recycle final : public Benchmark {
 public:
  Recycle(const Settings& settings, std::span<Allocator* const> allocators)
      : parameters_(settings) {
    for (Allocator* allocator : allocators) {
      recyclers_.emplace_back(*allocator, parameters_,
                              QuickRandom(settings.seed(), recyclers_.size()));
    }
  }

  ~Recycle() override {
    ThreadWork uncounted;
    for (Recycler& recycler : recyclers_) recycler.free_all(uncounted);
  }

  void prepare(ThreadWork& work) override { recyclers_[work.thread].make_room(); }

  void run(ThreadWork& work) override {
    Recycler& recycler = recyclers_[work.thread];
    while (const std::uint64_t count = work.grant(parameters_.objects)) {
      recycler.allocate(count, work);
      recycler.free_all(work);
    }
  }

  /// Timed objects are never touched, so one more round is there to be checked.
  void conclude(ThreadWork& work) override {
    recyclers_[work.thread].allocate(parameters_.objects, work);
  }

  std::string inspect(ThreadWork& work) override {
    std::vector<HeapObject> all;
    all.reserve(recyclers_.size() * parameters_.objects);
    for (const Recycler& recycler : recyclers_) {
      all.insert(all.end(), recycler.live().begin(), recycler.live().end());
    }
    std::string fault(fault_among(std::move(all)));
    for (Recycler& recycler : recyclers_) recycler.free_all(work);
    return fault;
  }

 private:
  Parameters parameters_;
  std::vector<Recycler> recyclers_;
};

Demand demand_of(const Settings& settings) {
  const Parameters parameters(settings);
  return {.frees_only_own = true,
          .sizes = parameters.sizes,
          .allocations_per_round = parameters.objects,
          .live_objects = static_cast<double>(settings.workers() * parameters.objects),
          .bookkeeping_per_object = 2 * sizeof(HeapObject)};
}

}  // namespace

const HeapWorkload kRecycle{"recycle", demand_of, make_benchmark<Recycle>};

HEADRACE_WORKLOAD(recycle) {
  part.description =
      "Each thread allocates objects of random sizes, and frees them all, in rounds.";
  is_heap_benchmark<kRecycle>(part);
  SizeRange{.least = 8, .most = 256}.declare_in(part);
  part.count("objects", 1, kMostObjects,
             "Objects that a thread allocates before it frees them all.")
      .by_default(1000);
  declare_rounds(part, "How often each thread does so");
}

}  // namespace headrace::detail
