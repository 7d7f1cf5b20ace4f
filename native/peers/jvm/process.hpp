#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "headrace/platform/clock.hpp"

namespace headrace::detail::jvm {

/// Owns a file descriptor.
class Descriptor {
 public:
  /// Throws `std::system_error` if `number` is that of a failed call.
  explicit Descriptor(int number);
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  [[nodiscard]] int get() const noexcept { return number_; }

 private:
  int number_;
};

/// A file in memory, which the JVM maps.
class Input {
 public:
  Input();

  /// Returns where the bytes are, as `offset,size`.
  std::string add(std::span<const std::byte> bytes);

  [[nodiscard]] int descriptor() const noexcept { return file_.get(); }

 private:
  Descriptor file_;
  std::size_t size_ = 0;
};

struct Message {
  /// As in native/peers/java/common/Messages.java.
  enum class Kind : std::uint8_t { result, lag, source, drained };

  Kind kind;
  std::span<const std::int64_t> words;
};

/// A running JVM, which ends with this object. If it ends before, a call throws its last words.
class Process {
 public:
  /// Runs `command` in `folder`, and adds the arguments that say where its input and its pipe are.
  Process(std::vector<std::string> command, const std::string& folder, const Input& input);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  [[nodiscard]] pid_t id() const noexcept { return id_; }

  void send(const std::string& line);

  /// Whether `receive` would return without waiting long; it waits until `deadline` for that.
  bool has_message_by(Nanos deadline);

  /// Valid until the next call.
  Message receive();

 private:
  struct Ends;

  Process(const Ends& ends, std::vector<std::string> command, const std::string& folder,
          const Input& input);

  void buffer_at_least(std::size_t words);
  [[noreturn]] void throw_last_words();

  Descriptor orders_;
  Descriptor messages_;
  Descriptor log_;
  pid_t id_ = 0;

  std::vector<std::int64_t> buffer_;
  std::size_t next_word_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace headrace::detail::jvm
