#include "headrace/channel/queues.hpp"

#include <stdexcept>

namespace headrace::detail {

const Registry<QueuePart>& queues() {
  // The libraries' have no factory until their files in peers/queues are compiled and loaded.
  static const Registry<QueuePart> all(
      "queue",
      {{"native",
        [](QueuePart& part) {
          part.description = "This engine's channel, with its ring inlined.";
          part.trait("inlined");
        }},
       HEADRACE_BUILT_IN(QueuePart, spsc),
       {"boost", [](QueuePart& part) { part.description = "Boost.Lockfree's spsc_queue."; }},
       {"moodycamel", [](QueuePart& part) { part.description = "The ReaderWriterQueue."; }},
       {"atomic_queue", [](QueuePart& part) { part.description = "The AtomicQueue."; }}});
  return all;
}

std::unique_ptr<Queue> make_queue(std::string_view name, std::size_t capacity, const KeyMap& keys) {
  const QueuePart& part = queues().find_usable(name);
  if (part.make == nullptr) {
    throw std::invalid_argument("the queue " + std::string(name) + " has not been loaded");
  }
  return part.make(KeyValues(part, keys), capacity);
}

}  // namespace headrace::detail
