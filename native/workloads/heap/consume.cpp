// One producer fills a block of objects for each consumer in turn, and the consumers free them.

#include <array>
#include <vector>

#include "headrace/channel/doorbell.hpp"
#include "headrace/platform/topology.hpp"
#include "heap/heap_trial.hpp"

namespace headrace::detail {
namespace {

/// With two, the producer overlaps even with a single consumer.
constexpr std::size_t kBlocksPerConsumer = 2;

struct Parameters {
  explicit Parameters(const Settings& settings)
      : size(WorkloadKeys(settings, "consume").count<std::uint32_t>("size")),
        objects(WorkloadKeys(settings, "consume").count<std::uint32_t>("objects")) {}

  std::uint32_t size;
  std::uint32_t objects;
};

struct alignas(kFalseSharingRange) ObjectBlock {
  std::vector<void*> objects;
  std::size_t count = 0;  // none ends the consumer's work
  Mark first_mark = 0;
};

/// What the producer shares with one consumer.
struct Mailbox {
  std::array<ObjectBlock, kBlocksPerConsumer> blocks;
  std::unique_ptr<Doorbell> consumer_bell;
  alignas(kFalseSharingRange) std::atomic<std::uint64_t> filled{0};
  Doorbell::Tally producer_tally = 0;
  alignas(kFalseSharingRange) std::atomic<std::uint64_t> emptied{0};
  Doorbell::Tally consumer_tally = 0;
};

template <class Test>
void wait_at(Doorbell& bell, Nanos& waited, const Test& ready) {
  if (ready()) return;
  const Nanos start = now();
  bell.wait(Condition(ready));
  waited += now() - start;
}

class Consume final : public Benchmark {
 public:
  Consume(const Settings& settings, std::span<Allocator* const> allocators)
      : allocator_(*allocators.front()), parameters_(settings), mailboxes_(settings.workers()) {
    const std::size_t cores = usable_cores(settings.run().cpus_in_pinning_order().size());
    const WaitSettings waiting{.oversubscribed = mailboxes_.size() + 1 > cores};
    producer_bell_ = make_doorbell(RunOptions().wait, waiting);
    for (Mailbox& mailbox : mailboxes_) {
      mailbox.consumer_bell = make_doorbell(RunOptions().wait, waiting);
      for (ObjectBlock& block : mailbox.blocks) block.objects.resize(parameters_.objects);
    }
  }

  void run(ThreadWork& work) override {
    if (work.thread != 0) {
      consume(mailboxes_[work.thread - 1], work);
      return;
    }
    try {
      produce(work);
    } catch (...) {
      dismiss_consumers(work);
      throw;
    }
    dismiss_consumers(work);
  }

 private:
  void produce(ThreadWork& work) {
    for (;;) {
      for (Mailbox& mailbox : mailboxes_) {
        const std::uint64_t count = work.grant(parameters_.objects);
        if (count == 0) return;
        fill(empty_block(mailbox, work), count, work.allocations * kMarkFactor);
        hand_over(mailbox);
        work.allocations += count;
        work.remote_frees += count;
      }
    }
  }

  void dismiss_consumers(ThreadWork& work) {
    for (Mailbox& mailbox : mailboxes_) {
      empty_block(mailbox, work).count = 0;
      hand_over(mailbox);
    }
  }

  ObjectBlock& empty_block(Mailbox& mailbox, ThreadWork& work) {
    const std::uint64_t filled = mailbox.filled.load(std::memory_order_relaxed);
    wait_at(*producer_bell_, work.blocked, [&] {
      return filled - mailbox.emptied.load(std::memory_order_acquire) < kBlocksPerConsumer;
    });
    return mailbox.blocks[filled % kBlocksPerConsumer];
  }

  static void hand_over(Mailbox& mailbox) {
    mailbox.filled.fetch_add(1, std::memory_order_release);
    mailbox.consumer_bell->ring(mailbox.producer_tally);
  }

  void fill(ObjectBlock& block, std::size_t count, Mark first_mark) {
    Allocator& allocator = allocator_;
    const std::size_t size = parameters_.size;
    void** const objects = block.objects.data();
    block.first_mark = first_mark;
    std::size_t index = 0;
    try {
      for (; index < count; ++index) {
        objects[index] = allocator.allocate(size, kObjectAlignment);
        write_mark(objects[index], first_mark + index);
      }
    } catch (...) {
      block.count = index;
      free_objects(block);
      throw;
    }
    block.count = count;
  }

  /// Returns how many had lost their mark.
  std::uint64_t free_objects(const ObjectBlock& block) {
    Allocator& allocator = allocator_;
    const std::size_t size = parameters_.size;
    Mark mark = block.first_mark;
    std::uint64_t damaged = 0;
    for (void* object : std::span(block.objects).first(block.count)) {
      damaged += mark_in(object) != mark++ ? 1 : 0;
      allocator.deallocate(object, size, kObjectAlignment);
    }
    return damaged;
  }

  void consume(Mailbox& mailbox, ThreadWork& work) {
    for (bool dismissed = false; !dismissed;) {
      const std::uint64_t emptied = mailbox.emptied.load(std::memory_order_relaxed);
      wait_at(*mailbox.consumer_bell, work.idle,
              [&] { return mailbox.filled.load(std::memory_order_acquire) != emptied; });
      const ObjectBlock& block = mailbox.blocks[emptied % kBlocksPerConsumer];
      work.damaged += free_objects(block);
      work.frees += block.count;
      dismissed = block.count == 0;
      mailbox.emptied.store(emptied + 1, std::memory_order_release);
      producer_bell_->ring(mailbox.consumer_tally);
    }
  }

  Allocator& allocator_;
  Parameters parameters_;
  std::vector<Mailbox> mailboxes_;
  std::unique_ptr<Doorbell> producer_bell_;
};

Demand demand_of(const Settings& settings) {
  const Parameters parameters(settings);
  const std::uint64_t round = settings.workers() * parameters.objects;
  return {.has_producer = true,
          .sizes = {.least = parameters.size, .most = parameters.size},
          .allocations_per_round = round,
          .live_objects = static_cast<double>(round * kBlocksPerConsumer),
          .bookkeeping_per_object = sizeof(void*)};
}

}  // namespace

const HeapWorkload kConsume{"consume", demand_of, make_benchmark<Consume>};

HEADRACE_WORKLOAD(consume) {
  part.description = "One producer allocates blocks of objects, and the workers free them.";
  is_heap_benchmark<kConsume>(part);
  part.count("size", sizeof(Mark), kLargestObject, "Bytes of an object.").by_default(8);
  part.count("objects", 1, kMostObjects, "Objects in a block, which one consumer frees.")
      .by_default(6000);
  declare_rounds(part, "Blocks for each consumer");
}

}  // namespace headrace::detail
